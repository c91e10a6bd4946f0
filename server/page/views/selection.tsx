// The selected models, side by side.
import type { Model } from "../data/model";
import { shortNumber } from "../data/numbers";
import type { Problem } from "../data/problem";
import { meaningOf, titleOf } from "../data/words";

interface Props {
  problem: Problem;
  selected: Model[];
  pinned?: Model;
  onPick: (model: Model) => void;
}

export function Selection({ problem, selected, pinned, onPick }: Props) {
  if (selected.length === 0) return null;
  const columns = ["cv_mean", "nonzero", "lambda", "alpha"].filter((column) =>
    selected.some((model) => !Number.isNaN(model.read(column))),
  );
  const cell = (model: Model, column: string) =>
    column === "cv_mean"
      ? `${shortNumber(model.read(column))} ± ${shortNumber(model.read("cv_se"), 2)}`
      : shortNumber(model.read(column), column === "nonzero" ? 9 : 4);
  const titles: Partial<Record<string, string>> = {
    nonzero: "Nonzero",
    lambda: problem.objectives.length > 3 ? "λ of all" : "λ",
  };
  const nullError = problem.builtin?.summary?.nullCvMean;
  return (
    <section class="selection">
      <h2>Which model to take</h2>
      <table>
        <thead>
          <tr>
            <th>Rule</th>
            {columns.map((column) => (
              <th key={column}>{titles[column] ?? titleOf(column)}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {selected.map((model) => (
            <tr key={model.rule}>
              <td>
                <button
                  aria-pressed={model === pinned}
                  onClick={() => {
                    onPick(model);
                  }}
                >
                  {model.rule}
                </button>
                <span>{meaningOf(model.rule ?? "", problem)}</span>
              </td>
              {columns.map((column) => (
                <td key={column}>{cell(model, column)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {nullError !== undefined && (
        <p class="hint">With no features, the CV error is {shortNumber(Number(nullError))}.</p>
      )}
    </section>
  );
}
