// Shows a report, or follows the server: its list of sessions, or the one in the address.
import { NeedsToken, type Session, call, listSessions, messageOf, report } from "./api";
import { element, percent } from "./dom";
import { SessionPage, stateOf } from "./session";
import "./style.css";

const POLL_MILLIS = 1000;

const main = element("main");
const trouble = element("p", { className: "trouble", role: "alert" });
const home = report ? element("span", {}, "bezmap") : element("a", { href: "#" }, "bezmap");
document.body.append(element("header", {}, home), trouble, main);

function sessionList(sessions: Session[]): HTMLElement {
  if (sessions.length === 0) {
    const command = element("code", {}, "bezmap tune DATA --target COLUMN --session NAME");
    return element("p", {}, "There are no sessions yet. Start one with ", command);
  }
  const rows = sessions.map((session) => {
    const { samples, error, openTasks, workers, notice } = session.status;
    const link = element("a", { href: `#${encodeURIComponent(session.name)}` }, session.name);
    const cells = [
      link,
      stateOf(session),
      samples,
      percent(error),
      String(openTasks),
      String(workers),
    ];
    return element("tr", { title: notice }, ...cells.map((cell) => element("td", {}, cell)));
  });
  const titles = ["Session", "State", "Samples", "Error", "Open tasks", "Workers"].map((title) =>
    element("th", {}, title),
  );
  return element("table", { className: "sessions" }, element("tr", {}, ...titles), ...rows);
}

function askForToken(): Promise<void> {
  trouble.textContent = sessionStorage.getItem("token")
    ? "That token is not one of the server's."
    : "";
  const input = element("input", { type: "password", required: true, pattern: "[ -~]+" });
  const form = element(
    "form",
    { className: "controls" },
    element("label", {}, "This server needs a token", input),
    element("button", {}, "Open"),
  );
  main.replaceChildren(form);
  input.focus();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      sessionStorage.setItem("token", input.value.trim());
      resolve();
    };
  });
}

/** Keeps the page current, until the address changes. */
async function follow(): Promise<void> {
  const address = location.hash;
  const page = new SessionPage();
  let listed = "";
  while (location.hash === address) {
    try {
      if (address.length > 1) {
        const session = await call<Session>("GetSession", {
          name: decodeURIComponent(address.slice(1)),
        });
        if (location.hash !== address) return;
        if (!page.root.isConnected) main.replaceChildren(page.root);
        await page.update(session);
      } else {
        const sessions = await listSessions();
        document.title = "bezmap";
        // Replacing a link under the pointer would lose a click.
        if (location.hash === address && listed !== (listed = JSON.stringify(sessions))) {
          main.replaceChildren(element("h1", {}, "Sessions"), sessionList(sessions));
        }
      }
      trouble.textContent = "";
    } catch (error) {
      if (error instanceof NeedsToken) {
        await askForToken();
        listed = "";
        continue;
      }
      trouble.textContent = messageOf(error);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLIS));
  }
}

if (report) {
  const page = new SessionPage();
  main.append(page.root);
  void page.update(report.session);
} else {
  addEventListener("hashchange", () => {
    main.replaceChildren();
    void follow();
  });
  void follow();
}
