// The page of one session.
import { NeedsToken, type Session, type Slice, type View, getView, messageOf } from "./api";
import { choice, element, percent } from "./dom";
import { Explorer, type Preferences } from "./explorer";
import { Grid } from "./grid";
import { slicePicker } from "./picker";

const PLANE_NAMES = { KIND_LAMBDA_ALPHA: "λ and α", KIND_TRIANGLE: "weights" };

const ENDINGS: Partial<Record<string, string>> = {
  STOP_REASON_BUDGET: "not converged: out of samples",
  STOP_REASON_NO_PROGRESS: "not converged: no progress",
  STOP_REASON_FAILED_SOLVES: "not converged: solves failed",
  STOP_REASON_INTERRUPTED: "not converged: interrupted",
  STOP_REASON_SIZE_LIMIT: "not converged: size limit",
  STOP_REASON_CONVERGED: "not converged: samples contradict the map",
};

export function stateOf({ paused, status }: Session): string {
  if (paused) return "paused";
  if (status.phase !== "PHASE_FINISHED") {
    return status.workers === 0
      ? "waiting for workers"
      : status.phase.replace("PHASE_", "").toLowerCase();
  }
  return status.converged ? "converged" : (ENDINGS[status.stopReason] ?? "fitted, not audited");
}

export class SessionPage {
  readonly root: HTMLElement;
  private readonly heading = element("h1");
  private readonly summary = element("p", { className: "summary" });
  private readonly controls = element("div", { className: "controls" });
  private readonly trouble = element("p", { className: "trouble", role: "alert" });
  private readonly body = element("div");
  private readonly preferences: Preferences = { mesh: false, samples: false };
  private plane: string = PLANE_NAMES.KIND_LAMBDA_ALPHA;
  private slice?: Slice;
  private shown = "";
  private requests = 0;

  constructor() {
    this.root = element(
      "div",
      {},
      this.heading,
      this.summary,
      this.controls,
      this.trouble,
      this.body,
    );
  }

  async update(session: Session): Promise<void> {
    const { name, status } = session;
    this.heading.textContent = name;
    document.title = `${name} · bezmap`;
    const workers =
      status.workers > 0 && `${String(status.workers)} worker${status.workers > 1 ? "s" : ""}`;
    const facts = [
      stateOf(session),
      `${status.samples} samples`,
      `error ${percent(status.error)}`,
      workers,
      status.notice,
    ];
    this.summary.textContent = facts.filter(Boolean).join(" · ");
    const version = [name, status.mapVersion, status.phase].join();
    if (status.cells === 0) {
      this.body.replaceChildren(
        element(
          "p",
          { className: "hint" },
          "There is no map yet. It appears here after the first round of solves.",
        ),
      );
    } else if (version !== this.shown) {
      await this.load(name, this.slice);
      this.shown = version;
    }
  }

  private async load(name: string, slice?: Slice): Promise<void> {
    const request = ++this.requests;
    const view = await getView(name, slice);
    if (request !== this.requests) return;
    this.slice = slice;
    this.trouble.textContent = "";
    this.show(view);
  }

  private show(view: View): void {
    const plane =
      view.planes.find(({ kind }) => PLANE_NAMES[kind] === this.plane) ?? view.planes[0];
    if (!plane) return;
    const explorer = new Explorer(new Grid(view, plane), this.preferences);
    const layout = choice(
      "Axes",
      view.planes.map(({ kind }) => PLANE_NAMES[kind]),
      PLANE_NAMES[plane.kind],
      (picked) => {
        this.plane = picked;
        // A place on one plane means nothing on the other.
        if (!this.preferences.pinned?.rule) this.preferences.pinned = undefined;
        this.show(view);
      },
    );
    const toggles = (["samples", "mesh"] as const).map((name) => {
      const box = element("input", { type: "checkbox", name, checked: this.preferences[name] });
      box.onchange = () => {
        this.preferences[name] = box.checked;
        explorer.redraw();
      };
      return element("label", {}, box, `Show the ${name}`);
    });
    const pickers = slicePicker(view, (slice) => {
      this.load(view.session, slice).catch((error: unknown) => {
        this.trouble.textContent =
          error instanceof NeedsToken ? "The token is no longer valid." : messageOf(error);
      });
    });
    this.controls.replaceChildren(
      ...(view.planes.length > 1 ? [layout] : []),
      ...toggles,
      ...pickers,
    );
    this.body.replaceChildren(explorer.root);
  }
}
