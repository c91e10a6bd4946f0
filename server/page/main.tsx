// Shows a report, or follows the server.
import { render } from "preact";
import { type Session, report } from "./data/messages";
import { useAddress } from "./state/address";
import "./style.css";
import { Live } from "./views/live";
import { SessionPage } from "./views/session";

function Offline({ session }: { session: Session }) {
  const { choices, choose } = useAddress();
  return (
    <>
      <header>bezmap</header>
      <main>
        <SessionPage {...{ session, choices, choose }} isCutOff={false} />
      </main>
    </>
  );
}

const root = document.body.appendChild(document.createElement("div"));
render(report ? <Offline session={report.session} /> : <Live />, root);
