// The heat maps.
import { useCallback } from "preact/hooks";
import { tableOf } from "../data/files";
import { titleOf } from "../data/words";
import { drawHeatMap } from "../plots/heatmap";
import type { Choices, Choose } from "../state/address";
import { MOST_PICKED, type Scene } from "../state/scene";
import { Figure, type Pointing } from "./figure";

const CRITERIA = ["cv_mean", "cv_se", "aicc", "nonzero"];

const ARROWS: Partial<Record<string, [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

export interface PlotProps {
  scene: Scene;
  choices: Choices;
  choose: Choose;
  pointing: Pointing;
}

function HeatMap({ scene, choices, choose, pointing, column }: PlotProps & { column: string }) {
  const { grid, pin } = scene;
  const draw = useCallback(
    (width: number, withCursor: boolean) =>
      drawHeatMap(scene, column, choices.overlay, width, withCursor),
    [scene, column, choices.overlay],
  );
  const onKeyDown = (event: KeyboardEvent) => {
    const move = ARROWS[event.key];
    if (!move) return;
    event.preventDefault();
    const [x, y] = grid.placeOf(pin);
    const next = grid.at([x + move[0] * grid.x.step, y + move[1] * grid.y.step]);
    pointing.hover();
    if (next) choose({ model: next.weight.join() });
  };
  return (
    <Figure
      {...{ scene, draw, pointing }}
      title={titleOf(column)}
      table={() => tableOf(grid.view.columns, grid.models, [column])}
      frame={{ class: "heat", tabIndex: 0, onKeyDown }}
    />
  );
}

/** Those that are picked or else the leading ones. */
export const shownOutputs = ({ picked, grid }: Scene): string[] =>
  picked.length > 0 ? picked : grid.view.leading.slice(0, MOST_PICKED);

export function HeatMaps(props: PlotProps) {
  const { problem, grid, picked } = props.scene;
  const columns = [
    ...(problem.hasLoss ? picked : shownOutputs(props.scene)),
    ...CRITERIA.filter((column) => grid.has(column)),
  ];
  return (
    <div class="plots">
      {columns.map((column) => (
        <HeatMap key={column} {...props} column={column} />
      ))}
    </div>
  );
}
