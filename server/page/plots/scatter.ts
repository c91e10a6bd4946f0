// The models of a slice against two or three of their columns, beside the samples.
import * as Plot from "@observablehq/plot";
import { least, symbolCircle } from "d3";
import type { Model } from "../data/model";
import type { Place } from "../data/slice";
import { labelOf, titleOf } from "../data/words";
import type { Scene } from "../state/scene";
import { Box, type Camera } from "./box";
import * as marks from "./marks";
import { colourScale, framed, linearScale } from "./scales";
import type { Drawing } from "./sheet";

const MOST_DOTS = 1300;
const FLAT_HEIGHT = 300;
/** In pixels: how near a dot the pointer picks it. */
const REACH = 16;

export interface Scatter {
  columns: string[];
  colour: string;
  camera: Camera;
}

function thinned({ grid }: Scene): Model[] {
  const stride = Math.ceil(Math.sqrt(grid.models.length / MOST_DOTS));
  const across = grid.x.lines.length;
  return grid.cells
    .filter((_, i) => (i % across) % stride === 0 && Math.floor(i / across) % stride === 0)
    .filter((model) => model !== undefined);
}

/** `pinned` is marked, if it is given. */
export function drawScatter(
  scene: Scene,
  { columns, colour, camera }: Scatter,
  width: number,
  pinned?: Model,
): Drawing {
  const { problem, grid } = scene;
  const valuesOf = (model: Model) => columns.map((column) => model.read(column));
  const isKnown = (model: Model) => valuesOf(model).every(Number.isFinite);
  const samples = grid.samples.filter(isKnown);
  const selected = marks.onSlice(scene).filter(isKnown);
  const models = thinned(scene).filter(isKnown);
  // A guess may stray far, so it is drawn only within the range of the rest.
  const trusted = [...grid.models.filter((model) => !model.isFar), ...samples, ...selected];
  const axes = columns.map((column) => ({
    ...linearScale(
      (trusted.length > 0 ? trusted : models).map((model) => model.read(column)),
      columns.length === 2 ? 5 : 4,
    ),
    label: columns.length === 2 ? labelOf(problem, column) : titleOf(column),
    inset: 10,
  }));
  const isInside = (model: Model) =>
    axes.every(({ domain }, axis) => {
      const value = model.read(columns[axis] ?? "");
      return value >= domain[0] && value <= domain[1];
    });
  const [x, y] = axes;
  const box = axes.length === 3 ? new Box(axes, camera, width) : undefined;
  const seen = (model: Model) => box?.place(valuesOf(model)) ?? valuesOf(model);
  const place = (model: Model) => seen(model).slice(0, 2) as Place;
  const dots = models.filter(isInside).sort((a, b) => (seen(b)[2] ?? 0) - (seen(a)[2] ?? 0));
  const sure = dots.filter((model) => !problem.isUnsure(model));
  const unsure = dots.filter((model) => problem.isUnsure(model));
  const color = colourScale(colour, grid.models);
  const plot = Plot.plot({
    ...(box?.options ?? (x && y && { ...framed(width, FLAT_HEIGHT, x, y), grid: true })),
    color: { ...color, unknown: marks.GREY },
    marks: [
      box?.marks(),
      grid.slice.isFlat && !box
        ? marks.curve(problem, models, place, { stroke: marks.GREY })
        : null,
      Plot.dot(unsure.map(place), {
        ...{ r: 2, stroke: marks.GREY, strokeWidth: 0.5 },
        ariaDescription: "unsure",
      }),
      Plot.dot(sure.map(place), {
        r: grid.slice.isFlat ? 3.5 : 2.2,
        fill: sure.map((model) => model.read(colour)),
      }),
      Plot.dot(samples.map(place), { ...marks.SAMPLE_STYLE, r: 2, ariaDescription: "samples" }),
      marks.selectedMarks(selected, place),
      pinned && isInside(pinned) ? marks.pinMark(place(pinned)) : null,
    ],
  });

  const [xScale, yScale] = [plot.scale("x"), plot.scale("y")];
  const locate = (left: number, top: number) => {
    const distance = (model: Model) => {
      const [right, up] = place(model);
      return Math.hypot(xScale?.apply(right) - left, yScale?.apply(up) - top);
    };
    const nearest = [least(selected, distance), least(dots, distance)];
    return nearest.find((model, i) => model && distance(model) <= (i === 0 ? REACH / 2 : REACH));
  };
  const doubt = marks.doubtOf(problem, models);
  const key = [
    ...(box?.key() ?? []),
    ...selected.map((model) => marks.selectedKey(scene, model)),
    samples.length > 0 && marks.SAMPLE_KEY,
    doubt && { text: `unsure: ${doubt}`, symbol: symbolCircle, stroke: marks.GREY },
  ].filter((entry) => typeof entry === "object");
  return { plot, colours: { label: labelOf(problem, colour), stops: color.domain }, key, locate };
}
