// The list of a server's sessions.
import type { Session } from "../data/messages";
import { percent } from "../data/numbers";
import { command } from "../data/server";
import { lacksWorkers, stateOf } from "../data/words";

const TITLES = ["Session", "State", "Samples", "Error", "Open tasks", "Workers"];

function Row({ session }: { session: Session }) {
  const { samples, error, openTasks, workers, notice } = session.status;
  return (
    <tr>
      <td>
        <a href={`#${session.name}`}>{session.name}</a>
      </td>
      <td title={notice}>{stateOf(session)}</td>
      <td>{samples}</td>
      <td>{percent(Number(error))}</td>
      <td>{openTasks}</td>
      <td>{workers}</td>
    </tr>
  );
}

export function SessionList({ sessions }: { sessions: Session[] }) {
  return (
    <>
      <h1>Sessions</h1>
      {sessions.length === 0 ? (
        <p>
          There are no sessions yet. Start one with{" "}
          <code>{command("tune DATA --target COLUMN --session NAME")}</code>
        </p>
      ) : (
        <table class="sessions">
          <thead>
            <tr>
              {TITLES.map((title) => (
                <th key={title}>{title}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {sessions.map((session) => (
              <Row key={session.name} session={session} />
            ))}
          </tbody>
        </table>
      )}
      {(sessions.length === 0 || sessions.some(lacksWorkers)) && (
        <p class="hint">
          Workers do the solving. Start one with <code>{command("worker")}</code>
        </p>
      )}
    </>
  );
}
