// One column over the plane, with the mesh, the samples and the selected models on it.
import * as Plot from "@observablehq/plot";
import { clip, shortNumber } from "./dom";
import type { Grid, Point } from "./grid";

export interface Overlays {
  mesh: boolean;
  samples: boolean;
  pinned: Point;
  slice: Point[];
}

const LEGEND_HEIGHT = 44;
const SYMBOLS: Partial<Record<string, Plot.SymbolType>> = {
  min: "star",
  "1se": "square",
  aicc: "diamond",
};

/** What matters in a criterion is a shallow dip beside steep walls, so its low end is stretched. */
const CRITERION_SHARES = [0, 0.02, 0.1, 0.35, 1];

export function colourScale(column: string, values: number[]): Plot.ScaleOptions {
  const sorted = Float64Array.from(values.filter(Number.isFinite)).sort();
  const least = sorted[0] ?? 0;
  const span = (sorted.at(-1) ?? 0) - least || 1;
  const shares = ["cv_mean", "aicc"].includes(column) ? CRITERION_SHARES : [0, 0.5, 1];
  return {
    type: "linear",
    domain: shares.map((share) => least + share * span),
    range: shares.map((_, i) => i / (shares.length - 1)),
    scheme: "viridis",
    unknown: "white",
  };
}

function triangleMarks(grid: Grid): Plot.Markish[] {
  const [first = "", second = "", third] = grid.view.face.map((name) => clip(name));
  const below = { y: grid.y.extent[0], dy: 12, fontSize: 12 };
  return [
    Plot.text([first], { x: 0, ...below, textAnchor: "start" }),
    Plot.text([second], { x: 1, ...below, textAnchor: "end" }),
    third === undefined
      ? null
      : Plot.text([third], { x: 0.5, y: grid.y.last, dy: -10, fontSize: 12 }),
  ];
}

function overlayMarks(grid: Grid, { mesh, samples, pinned, slice }: Overlays): Plot.Markish[] {
  const at = { x: "x", y: "y" };
  const selected = grid.selected.filter((point) => !Number.isNaN(point.x));
  return [
    mesh && !grid.isFlat
      ? Plot.line(grid.mesh, {
          stroke: "white",
          strokeOpacity: 0.55,
          strokeWidth: 0.6,
          ariaDescription: "mesh",
        })
      : null,
    samples
      ? Plot.dot(grid.samples, {
          r: 1.6,
          fill: "black",
          stroke: "white",
          strokeWidth: 0.5,
          ariaDescription: "samples",
        })
      : null,
    Plot.line([slice[0], slice.at(-1)].filter(Boolean), {
      ...at,
      stroke: "#ff5da2",
      strokeDasharray: "4 3",
    }),
    selected.map((point) =>
      Plot.dot([point], {
        ...at,
        r: 5,
        symbol: SYMBOLS[point.rule ?? ""],
        fill: "white",
        stroke: "black",
        strokeWidth: 1,
        title: "rule",
      }),
    ),
    Plot.dot([pinned], { ...at, r: 8, stroke: "#ff5da2", strokeWidth: 2 }),
  ];
}

/** `onPoint` hears of the pointer: the point under it, or null when it leaves. */
export function drawHeatMap(
  grid: Grid,
  column: string,
  width: number,
  overlays: Overlays,
  onPoint: (point: Point | null, event: PointerEvent) => void,
): Element {
  const values = grid.cells.map(grid.reader(column));
  const colour = colourScale(column, values);
  const [[x1, x2], [y1, y2]] = [grid.x.extent, grid.y.extent];
  const height = (grid.isFlat ? 100 : Math.round(0.8 * width)) + LEGEND_HEIGHT;
  const plot = Plot.plot({
    width,
    height,
    marginLeft: grid.isTriangle || grid.isFlat ? 16 : 38,
    marginRight: 16,
    marginTop: 22,
    marginBottom: LEGEND_HEIGHT + 32,
    x: { domain: [x1, x2], axis: null },
    y: {
      domain: [y1, y2],
      axis: grid.isTriangle || grid.isFlat ? null : "left",
      label: `α, the share of ${clip(grid.view.face[1] ?? "")}`,
      labelArrow: false,
    },
    color: colour,
    marks: [
      Plot.raster(
        values.map((value, i) => (grid.cells[i] && Number.isFinite(value) ? value : NaN)),
        {
          width: grid.x.lines.length,
          height: grid.y.lines.length,
          x1,
          x2,
          y1,
          y2,
          imageRendering: "pixelated",
        },
      ),
      grid.isTriangle
        ? triangleMarks(grid)
        : Plot.axisX({
            label: "λ",
            labelArrow: false,
            labelOffset: 28,
            interval: 1,
            tickFormat: (power: number) => String(Number((10 ** power).toPrecision(1))),
          }),
      overlayMarks(grid, overlays),
    ],
  });
  const legend = Plot.legend({
    color: colour,
    width: width - 8,
    height: LEGEND_HEIGHT,
    marginLeft: 28,
    marginRight: 28,
    marginTop: 12,
    ticks: colour.domain as number[],
    tickFormat: shortNumber,
  });
  legend.setAttribute("y", String(height - LEGEND_HEIGHT));
  plot.append(legend);

  const follow = (event: PointerEvent) => {
    const box = plot.getBoundingClientRect();
    const x = plot.scale("x")?.invert?.(event.clientX - box.left) as number;
    const y = plot.scale("y")?.invert?.(event.clientY - box.top) as number;
    onPoint(
      event.type !== "pointerleave" && x >= x1 && x <= x2 && y >= y1 && y <= y2
        ? grid.at(x, y)
        : null,
      event,
    );
  };
  for (const type of ["pointermove", "pointerdown", "pointerleave"])
    plot.addEventListener(type, follow as EventListener);
  return plot;
}
