// What is in a model: its outputs by importance, which a search narrows.
import { max } from "d3";
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Model } from "../data/model";
import { counted, shortNumber } from "../data/numbers";
import { type Output, type Problem, matcher } from "../data/problem";
import { piecesOf } from "../data/words";
import { type Choices, type Choose, toggled } from "../state/address";
import { MOST_PICKED } from "../state/scene";

/** More would make the list slow to open, and to follow the pointer. */
const FIRST_ROWS = 80;

interface Props {
  problem: Problem;
  model: Model;
  /** Whether an output can be plotted. */
  isPlotted: (column: string) => boolean;
  choices: Choices;
  choose: Choose;
}

export function Outputs({ problem, model, isPlotted, choices: { search, keep }, choose }: Props) {
  const [isWhole, setWhole] = useState(false);
  useEffect(() => {
    onbeforeprint = () => {
      setWhole(true);
    };
  }, []);
  const all = useMemo(() => problem.outputsOf(model), [problem, model]);
  const matches = matcher(search);
  const isListed = ({ name, value, column }: Output) =>
    search.trim() ? matches(name) : value !== 0 || !problem.hasLoss || keep.includes(column);
  const listed = all.filter(isListed);
  const greatest = max(all, ({ effect }) => Math.abs(effect)) ?? 0;
  const missing = problem.missing(model);
  const noun = problem.hasLoss ? "coefficient" : "output";
  const total = counted(problem.outputs.length, noun);
  const share = listed.length.toLocaleString("en");

  const row = ({ column, name, value, effect }: Output) => (
    <tr key={column} class={value === 0 ? "output zero" : "output"}>
      <th title={column}>
        <label>
          <input
            type="checkbox"
            checked={keep.includes(column)}
            disabled={!keep.includes(column) && (!isPlotted(column) || keep.length >= MOST_PICKED)}
            onChange={() => {
              choose({ keep: toggled(keep, column) });
            }}
          />
          <span>{piecesOf(name).map((piece) => [piece, <wbr />])}</span>
        </label>
      </th>
      <td title={String(value)}>{shortNumber(value)}</td>
      {problem.hasLoss && (
        <td>
          <span
            class={value < 0 ? "bar negative" : "bar"}
            style={{ width: `${String((50 * Math.abs(effect)) / greatest || 0)}%` }}
          />
        </td>
      )}
    </tr>
  );
  return (
    <>
      <input
        type="search"
        name="search"
        aria-label={`Search the ${noun}s`}
        placeholder={`Search ${total}, and plot them`}
        value={search}
        onInput={(event) => {
          choose({ search: event.currentTarget.value });
        }}
      />
      <p class="hint count">
        {search.trim()
          ? `${share} of ${total} match.`
          : problem.hasLoss &&
            `${model.read("nonzero").toLocaleString("en")} of ${total} are not zero.`}
        {problem.builtin && " A bar is the effect of one standard deviation of its feature."}
        {search.trim() &&
          !listed.every(({ column }) => isPlotted(column)) &&
          " This report has plots of the leading ones alone."}
        {missing > 0 &&
          ` This report lacks ${missing.toLocaleString("en")} of them here; it has the selected models whole.`}
      </p>
      <div class="outputs">
        <table>
          <tbody>{(isWhole ? listed : listed.slice(0, FIRST_ROWS)).map(row)}</tbody>
        </table>
        {!isWhole && listed.length > FIRST_ROWS && (
          <button
            onClick={() => {
              setWhole(true);
            }}
          >
            Show all {share}
          </button>
        )}
      </div>
    </>
  );
}
