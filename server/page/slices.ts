// Curves along a line through the plane.
import * as Plot from "@observablehq/plot";
import { clip } from "./dom";
import { type Grid, type Point, titleOf } from "./grid";

const LABEL_SPACING = 13;
const PALETTE = [
  "#4269d0",
  "#c98a00",
  "#e4533c",
  "#2a9d8f",
  "#3ca951",
  "#d6569f",
  "#a463f2",
  "#5b8fd6",
  "#9c6b4e",
  "#6b7078",
  "#111111",
  "#7a8b00",
];

/** The column that changes along the slice, to plot the others against. */
function runningColumn(grid: Grid, slice: Point[]): string {
  const [first = null, last = null] = [slice[0], slice.at(-1)];
  if (!grid.isTriangle) return first?.x === last?.x ? "alpha" : "lambda";
  const change = (name: string) => Math.abs(grid.reader(name)(last) - grid.reader(name)(first));
  return grid.view.face
    .map((name) => `w.${name}`)
    .reduce((best, name) => (change(name) >= change(best) - 1e-9 ? name : best));
}

function frame(grid: Grid, slice: Point[], pinned: Point, width: number) {
  const column = runningColumn(grid, slice);
  const x = grid.reader(column);
  const places = slice.map(x);
  const options: Plot.PlotOptions = {
    width,
    height: 300,
    marginLeft: 56,
    x: {
      type: column === "lambda" ? "log" : "linear",
      label: titleOf(column),
      labelArrow: false,
      domain: [Math.min(...places), Math.max(...places)],
      tickFormat: "~g",
      ticks: 5,
    },
  };
  return {
    x,
    options,
    pin: Plot.ruleX([x(pinned)], { stroke: "#ff5da2", strokeDasharray: "4 3", clip: true }),
  };
}

export function drawPaths(grid: Grid, slice: Point[], pinned: Point, width: number): Element {
  const { x, options, pin } = frame(grid, slice, pinned, width);
  const paths = grid.view.leading.map((column, i) => ({
    name: clip(titleOf(column), 18),
    y: grid.reader(column),
    stroke: PALETTE[i],
  }));
  // In the data's units, one coefficient can dwarf the rest.
  const peaks = paths.map(({ y }) => Math.max(...slice.map((point) => Math.abs(y(point)))));
  const dwarfed = peaks.filter((peak) => peak > 0 && peak < Math.max(...peaks) / 20);
  const rooted = grid.has("nonzero") && dwarfed.length > paths.length / 3;
  const noun = grid.has("nonzero") ? "coefficient" : "value";
  return Plot.plot({
    ...options,
    marginRight: 116,
    y: {
      grid: true,
      type: rooted ? "sqrt" : "linear",
      label: rooted ? `${noun}, on a square-root scale` : noun,
      labelArrow: false,
    },
    marks: [
      paths.map(({ y, stroke, name }) => Plot.line(slice, { x, y, stroke, title: () => name })),
      paths.map(({ name, stroke }, i) =>
        Plot.text([name], {
          frameAnchor: "top-right",
          textAnchor: "start",
          dx: 10,
          dy: i * LABEL_SPACING,
          fill: stroke,
          fontWeight: 600,
        }),
      ),
      pin,
    ],
  });
}

export function drawValidation(grid: Grid, slice: Point[], pinned: Point, width: number): Element {
  const { x, options, pin } = frame(grid, slice, pinned, width);
  const [mean, se] = [grid.reader("cv_mean"), grid.reader("cv_se")];
  return Plot.plot({
    ...options,
    y: { grid: true, label: "CV error ± one standard error", labelArrow: false },
    marks: [
      Plot.ruleX(slice, {
        x,
        y1: (point: Point) => mean(point) - se(point),
        y2: (point: Point) => mean(point) + se(point),
        stroke: "#b5bcc6",
      }),
      Plot.line(slice, { x, y: mean, stroke: PALETTE[0], strokeWidth: 2 }),
      pin,
    ],
  });
}
