// One model's figures, and how far to trust them.
import type { Grid } from "../data/grid";
import type { Model } from "../data/model";
import { percent, shortNumber } from "../data/numbers";
import type { Problem } from "../data/problem";
import { alphaName, lambdaName, titleOf } from "../data/words";

type Row = [column: string, title: string, value: number];

function trustOf(model: Model): string {
  if (model.isExact) return "Solved exactly";
  if (model.isFar) return "Far from every sample: a guess";
  return `Read off the map; estimated error ${percent(model.read("error"))}`;
}

/** With more than two penalties, λ of all is not the λ on the plots' axis. */
function strengthRows(problem: Problem, model: Model, grid?: Grid): Row[] {
  if (problem.objectives.length <= 3) {
    return ["lambda", "alpha"].map((column) => [column, titleOf(column), model.read(column)]);
  }
  const whole: Row = ["lambda", "λ of all penalties", model.read("lambda")];
  if (!grid) return [whole];
  const [lambda, alpha] = grid.lambdaAlpha(model.weight);
  return [["", lambdaName(grid), lambda], ["", alphaName(grid), alpha], whole];
}

interface Props {
  problem: Problem;
  model: Model;
  /** The plane of λ and α, if there is one. */
  grid?: Grid;
}

export function Figures({ problem, model, grid }: Props) {
  const rowOf = (column: string): Row => [column, titleOf(column), model.read(column)];
  const objectives = problem.hasLoss ? [] : problem.objectives;
  const rows: Row[] = [
    ...strengthRows(problem, model, grid),
    ...["cv_mean", "cv_se", "aicc"].map(rowOf),
    ...problem.objectives.map((name) => rowOf(`w.${name}`)),
    ...objectives.map((name): Row => [
      `objective.${name}`,
      `objective ${name}`,
      model.read(`objective.${name}`),
    ]),
    ...(problem.builtin?.family === "FAMILY_COX" ? [] : problem.intercepts).map(rowOf),
  ];
  return (
    <>
      <p class={problem.isUnsure(model) ? "trust unsure" : "trust"}>{trustOf(model)}</p>
      <table class="figures">
        <tbody>
          {rows.map(
            ([column, title, value]) =>
              !Number.isNaN(value) && (
                <tr key={title}>
                  <th title={column}>{title}</th>
                  <td title={String(value)}>{shortNumber(value)}</td>
                </tr>
              ),
          )}
        </tbody>
      </table>
    </>
  );
}
