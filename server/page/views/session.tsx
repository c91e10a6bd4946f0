// The page of one session.
import { useEffect, useMemo } from "preact/hooks";
import { type Session, report } from "../data/messages";
import { counted, percent, shortNumber } from "../data/numbers";
import { Problem } from "../data/problem";
import { command, pythonClient } from "../data/server";
import { Report, Server } from "../data/source";
import { describe, lacksWorkers, stateOf } from "../data/words";
import type { Choices, Choose } from "../state/address";
import { Explorer } from "./explorer";

function workerCommand({ name, spec }: Session): string {
  if (!spec?.builtin) return `${pythonClient()}.session("${name}").work(solve)`;
  return command(`worker --session ${name}${spec.builtin.staysWithWorkers ? " --data FILE" : ""}`);
}

function factsOf(session: Session): string {
  const { samples, error, workers, notice, cells } = session.status;
  const alpha = session.spec?.alpha;
  return [
    stateOf(session),
    counted(Number(samples), "sample"),
    cells > 0 && `the map's error is ${percent(Number(error))}`,
    alpha !== undefined && `models are selected at α = ${shortNumber(alpha)}`,
    workers > 0 && counted(workers, "worker"),
    notice,
  ]
    .filter(Boolean)
    .join(" · ");
}

interface Props {
  /** Always the same one, as it changes over time. */
  session: Session;
  choices: Choices;
  choose: Choose;
  isCutOff: boolean;
}

export function SessionPage({ session, ...rest }: Props) {
  const { name, spec, status } = session;
  useEffect(() => {
    document.title = `${name} · bezmap`;
    return () => {
      document.title = "bezmap";
    };
  }, [name]);
  const problem = useMemo(
    () => new Problem(session),
    [spec?.tolerance, Boolean(spec?.builtin?.summary)],
  );
  const source = useMemo(
    () => (report ? new Report(report.views) : new Server(session, problem)),
    [problem],
  );
  const chosen = JSON.stringify(
    Object.values(status.selected ?? {}).map(({ weight, cvMean }) => [weight, cvMean]),
  );
  const selected = useMemo(() => problem.selectedModels(status), [problem, chosen]);
  const version = status.cells > 0 ? `${status.mapVersion} ${chosen}` : null;
  const subject = useMemo(
    () => ({ problem, source, selected, version }),
    [source, selected, version],
  );
  const workerHint = report || status.workers > 0 ? undefined : workerCommand(session);
  return (
    <>
      <h1>{name}</h1>
      <p class="about">{describe(problem)}</p>
      <p class="summary">{factsOf(session)}</p>
      {workerHint && lacksWorkers(session) && (
        <p class="hint">
          Start a worker{!spec?.builtin && " from Python"} with <code>{workerHint}</code>
        </p>
      )}
      {version === null && (
        <p class="hint">
          {spec?.skipMap
            ? "This session only selects models, and has no map."
            : "There is no map yet. It appears here after the first round of solves."}
        </p>
      )}
      <Explorer {...rest} subject={subject} workerHint={workerHint} />
    </>
  );
}
