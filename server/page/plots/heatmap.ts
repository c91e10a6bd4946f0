// One column over the plane, with the mesh, the samples and the selected models on it.
import * as Plot from "@observablehq/plot";
import { least, symbolCircle, symbolSquare } from "d3";
import type { Grid } from "../data/grid";
import type { Model } from "../data/model";
import type { Place } from "../data/slice";
import { alphaName, labelOf, lambdaName, placeName } from "../data/words";
import type { Scene } from "../state/scene";
import * as marks from "./marks";
import { type Scale, colourScale, framed, linearScale, logScale, tickCount } from "./scales";
import { type Drawing, FONT_SIZE, wrap } from "./sheet";

const STRIP_HEIGHT = 44;
/** In pixels: how near a selected model's symbol is near enough, and how far apart hatches are. */
const REACH = 9;
const HATCH_SPACING = 9;

function triangleFrame(grid: Grid, width: number): Plot.PlotOptions {
  const [first = [], second = [], third = []] = grid.view.face.map((name) =>
    wrap(name, width / 2 - 24),
  );
  const marginTop = 10 + FONT_SIZE * third.length;
  const marginBottom = 10 + FONT_SIZE * Math.max(first.length, second.length);
  const corner = (lines: string[], options: Plot.TextOptions) =>
    Plot.text([lines.join("\n")], options);
  const below = { dy: 6, lineAnchor: "top" } as const;
  return {
    ...{ width, marginLeft: 16, marginRight: 16, marginTop, marginBottom },
    height: Math.round((width - 32) * grid.y.last) + marginTop + marginBottom,
    x: { domain: grid.x.extent, axis: null },
    y: { axis: null },
    marks: [
      corner(first, { ...below, frameAnchor: "bottom-left" }),
      corner(second, { ...below, frameAnchor: "bottom-right" }),
      corner(third, { frameAnchor: "top", dy: -6, lineAnchor: "bottom" }),
    ],
  };
}

function frameOf(grid: Grid, width: number): Plot.PlotOptions {
  const domain = grid.x.extent;
  if (grid.isTriangle) {
    if (!grid.slice.isFlat) return triangleFrame(grid, width);
    const [first = "", second = ""] = grid.view.face;
    const label = `weight of ${second}, against ${first}`;
    return framed(width, STRIP_HEIGHT, { ...linearScale([0, 1]), domain, label }, null);
  }
  const lambdas = logScale([10 ** grid.x.first, 10 ** grid.x.last], tickCount(width) + 1);
  const powers = lambdas.ticks.map(Math.log10);
  const x: Scale & { label: string } = {
    ...{ domain, ticks: powers, label: lambdaName(grid) },
    tickFormat: (power) => lambdas.tickFormat(lambdas.ticks[powers.indexOf(power)] ?? NaN),
  };
  return grid.slice.isFlat
    ? framed(width, STRIP_HEIGHT, x, null)
    : framed(width, Math.round(0.6 * width), x, { ...linearScale([0, 1]), label: alphaName(grid) });
}

/** Every few diagonals of the grid, where they cross marked cells. */
function hatching(grid: Grid, marked: boolean[], width: number): Place[] {
  const across = grid.x.lines.length;
  const every = Math.max(1, Math.round((HATCH_SPACING * across) / width));
  const isMarked = (i: number, j: number) => i >= 0 && i < across && marked[j * across + i];
  const corner = (i: number, j: number): Place => [
    grid.x.extent[0] + i * grid.x.step,
    grid.y.extent[0] + j * grid.y.step,
  ];
  return marked.flatMap((_, cell): Place[] => {
    const [i, j] = [cell % across, Math.floor(cell / across)];
    if ((i - j) % every !== 0 || !isMarked(i, j) || isMarked(i - 1, j - 1)) return [];
    let run = 1;
    while (isMarked(i + run, j + run)) run++;
    return [corner(i, j), corner(i + run, j + run), [NaN, NaN]];
  });
}

export function drawHeatMap(
  scene: Scene,
  column: string,
  overlays: string[],
  width: number,
  withCursor: boolean,
): Drawing {
  const { problem, grid, pin, line } = scene;
  const [[x1, x2], [y1, y2]] = [grid.x.extent, grid.y.extent];
  const raster = {
    ...{ x1, x2, y1, y2, width: grid.x.lines.length, height: grid.y.lines.length },
    imageRendering: "pixelated",
  };
  const values = grid.cells.map((model) => model?.read(column) ?? NaN);
  const unsure = grid.cells.map((model) => model !== undefined && problem.isUnsure(model));
  const doubt = marks.doubtOf(problem, grid.models);
  const selected = marks.onSlice(scene);
  const placeOf = ({ weight }: Model) => grid.placeOf(weight);
  const hasSamples = overlays.includes("samples") && grid.samplePlaces.length > 0;
  const hasMesh = overlays.includes("mesh") && !grid.slice.isFlat;
  const color = colourScale(column, grid.models);
  const frame = frameOf(grid, width);
  const plot = Plot.plot({
    ...frame,
    y: { ...frame.y, domain: [y1, y2] },
    color,
    opacity: { type: "identity" },
    marks: [
      Plot.raster(values, {
        ...raster,
        fill: values.map((value) => (Number.isFinite(value) ? value : NaN)),
        fillOpacity: unsure.map((isUnsure) => (isUnsure ? 0.55 : 1)),
      }),
      Plot.line(hatching(grid, unsure, width), {
        ...{ stroke: "black", strokeOpacity: 0.5, strokeWidth: 0.7, strokeLinecap: "butt" },
        ariaDescription: "unsure",
      }),
      frame.marks,
      hasMesh
        ? Plot.line(grid.mesh, {
            ...{ stroke: "white", strokeOpacity: 0.55, strokeWidth: 0.6 },
            ariaDescription: "mesh",
          })
        : null,
      hasSamples
        ? Plot.dot(grid.samplePlaces, { ...marks.SAMPLE_STYLE, r: 1.6, ariaDescription: "samples" })
        : null,
      withCursor
        ? Plot.line(line.filter((_, i) => i === 0 || i === line.length - 1).map(placeOf), {
            ...{ stroke: marks.CURSOR, strokeDasharray: "4 3" },
            ariaDescription: "cursor",
          })
        : null,
      marks.selectedMarks(selected, placeOf),
      withCursor ? marks.pinMark(grid.placeOf(pin)) : null,
    ],
  });

  const [xScale, yScale] = [plot.scale("x"), plot.scale("y")];
  const locate = (left: number, top: number) => {
    const distance = (model: Model) => {
      const [x, y] = placeOf(model);
      return Math.hypot(xScale?.apply(x) - left, yScale?.apply(y) - top);
    };
    const nearest = least(selected, distance);
    if (nearest && distance(nearest) <= REACH) return nearest;
    const [x, y] = [xScale?.invert?.(left), yScale?.invert?.(top)] as Place;
    return x >= x1 && x <= x2 && y >= y1 && y <= y2 ? grid.at([x, y]) : undefined;
  };
  const hasBlanks = grid.models.some((model) => !Number.isFinite(model.read(column)));
  const key = [
    ...selected.map((model) => marks.selectedKey(scene, model)),
    withCursor && {
      text: `pinned: ${placeName(grid, pin)}`,
      symbol: symbolCircle,
      stroke: marks.CURSOR,
    },
    doubt && { text: `hatched: ${doubt}` },
    hasBlanks && { text: "not known", symbol: symbolSquare, fill: "white", stroke: marks.GREY },
    hasSamples && marks.SAMPLE_KEY,
    hasMesh && { text: "white lines: the mesh" },
  ].filter((entry) => typeof entry === "object");
  return { plot, colours: { label: labelOf(problem, column), stops: color.domain }, key, locate };
}
