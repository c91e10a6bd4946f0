// Downloads the pinned model, as it is or solved exactly.
import { useEffect, useMemo, useState } from "preact/hooks";
import { downloadCsv } from "../data/files";
import type { Model } from "../data/model";
import type { Problem } from "../data/problem";
import { Server, type Source } from "../data/source";

interface Props {
  problem: Problem;
  source: Source;
  /** Undefined while it is on its way. */
  model?: Model;
  /** How to start a worker, while there is none. */
  workerHint?: string;
  onSolved: (model: Model) => void;
}

export function Saving({ problem, source, model, workerHint, onSolved }: Props) {
  const [solving, setSolving] = useState(0);
  const [failure, setFailure] = useState<string>();
  const life = useMemo(() => new AbortController(), []);
  useEffect(
    () => () => {
      life.abort();
    },
    [],
  );
  useEffect(() => {
    setFailure(undefined);
  }, [model?.weight.join(), workerHint]);

  const save = (saved: Model) => {
    const kind = saved.rule ?? (saved.isExact ? "exact" : "approximate");
    downloadCsv(`${problem.title} ${kind}`, problem.tableOf(saved));
  };
  const solve = async (server: Server, { weight }: Model) => {
    setSolving((count) => count + 1);
    setFailure(undefined);
    try {
      const solved = await server.query(weight, true, life.signal);
      save(solved);
      onSolved(solved);
    } catch (error) {
      setFailure((error as Error).message);
    }
    setSolving((count) => count - 1);
  };
  const isLive = source instanceof Server;
  return (
    <div class="saving">
      <div class="controls">
        <button
          disabled={!model || problem.missing(model) > 0}
          onClick={() => {
            if (model) save(model);
          }}
        >
          Download
        </button>
        {isLive && (
          <button
            disabled={!model}
            onClick={() => {
              if (model?.isExact) save(model);
              else if (model) void solve(source, model);
            }}
          >
            Solve exactly and download
          </button>
        )}
      </div>
      <p class="hint" role="status">
        {solving > 0 && "Solving…"}
        {failure && (
          <>
            Not solved: {failure} {workerHint && <code>{workerHint}</code>}
          </>
        )}
      </p>
      {!isLive && problem.builtin && model && !model.isExact && (
        <details class="hint">
          <summary>To solve it exactly</summary>
          <code>bezmap query MAP --exact --data FILE --weight {model.weight.join()}</code>
        </details>
      )}
    </div>
  );
}
