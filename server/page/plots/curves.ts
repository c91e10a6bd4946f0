// Curves along the line through the pinned model.
import * as Plot from "@observablehq/plot";
import { extent, greatest } from "d3";
import type { Model } from "../data/model";
import { shortNumber, tickLabels } from "../data/numbers";
import type { Place } from "../data/slice";
import { alphaName, labelOf, lambdaName, placeName } from "../data/words";
import type { Scene } from "../state/scene";
import * as marks from "./marks";
import { framed, linearScale, logScale, spanOf, tickCount } from "./scales";
import { type Drawing, INK } from "./sheet";

const HEIGHT = 250;
/** A curve that spans less of its axis looks flat. */
const LEAST_SHARE = 0.02;
const PALETTE = [
  ...["#4269d0", "#c98a00", "#e4533c", "#2a9d8f", "#a463f2", "#111111"],
  ...["#3ca951", "#ff8ab7", "#6cc5f0", "#9c6b4e", "#8a929c", "#b5c400"],
];

/** The coordinate that changes along the line, and words for what does not. */
function runOf({ grid, line, direction, pin }: Scene) {
  const [first = pin, last = pin] = [line[0]?.weight, line.at(-1)?.weight];
  const ends = `, from ${placeName(grid, first)} to ${placeName(grid, last)}`;
  if (grid.isTriangle) {
    const change = (m: number) => Math.abs((last[m] ?? NaN) - (first[m] ?? NaN)).toFixed(9);
    const m = greatest(grid.slice.face.toReversed(), change) ?? 0;
    const label = `weight of ${grid.view.objectives[m] ?? ""}`;
    const run = (weight: number[]) => weight[m] ?? NaN;
    return { label, run, scale: linearScale, where: grid.slice.isFlat ? "" : ends };
  }
  const [lambda, alpha] = grid.lambdaAlpha(first);
  const isUpright = Math.abs(grid.placeOf(last)[0] - grid.placeOf(first)[0]) < grid.x.step / 2;
  if (isUpright) {
    const run = (weight: number[]) => grid.lambdaAlpha(weight)[1];
    const where = `, at ${lambdaName(grid)} = ${shortNumber(lambda, 3)}`;
    return { label: alphaName(grid), run, scale: linearScale, where };
  }
  const run = (weight: number[]) => grid.lambdaAlpha(weight)[0];
  const where = direction === "x" ? `, at α = ${shortNumber(alpha, 3)}` : ends;
  return { label: lambdaName(grid), run, scale: logScale, where: grid.slice.isFlat ? "" : where };
}

function isOnLine({ grid, line }: Scene, { weight }: Model): boolean {
  const [x, y] = grid.placeOf(weight);
  const [[x0, y0], [x1, y1]] = [line[0], line.at(-1)].map((end) =>
    grid.placeOf(end?.weight ?? weight),
  ) as [Place, Place];
  return Math.abs((x - x0) * (y1 - y0) - (y - y0) * (x1 - x0)) < 1e-9;
}

/** What both plots have: the axes, the selected models' rules, the cursor and a key. */
function frameOf(
  scene: Scene,
  values: number[],
  label: string,
  width: number,
  withCursor: boolean,
) {
  const { run, scale, where, label: name } = runOf(scene);
  const places = scene.line.map(({ weight }) => run(weight));
  const x = { ...scale(places, tickCount(width)), label: name + where };
  const y = { ...linearScale(values), label, grid: true, inset: 6 };
  const isShown = (weight: number[]) => run(weight) >= x.domain[0] && run(weight) <= x.domain[1];
  const selected = marks.onSlice(scene).filter(({ weight }) => isShown(weight));
  const met = selected.filter((model) => isOnLine(scene, model));
  const rules = [
    Plot.ruleX(
      met.map(({ weight }) => run(weight)),
      {
        ...{ stroke: INK, strokeOpacity: 0.5, strokeWidth: 0.8 },
        ariaDescription: "selected",
      },
    ),
    Plot.ruleX(withCursor && isShown(scene.pin) ? [run(scene.pin)] : [], {
      ...{ stroke: marks.CURSOR, strokeDasharray: "4 3" },
      ariaDescription: "cursor",
    }),
  ];
  const notes = marks.curveKey(scene.problem, scene.line);
  return {
    options: framed(width, HEIGHT, x, y),
    top: y.domain[1],
    run,
    selected,
    met,
    rules,
    notes,
  };
}

export function drawPaths(
  scene: Scene,
  outputs: string[],
  width: number,
  withCursor: boolean,
): Drawing {
  const { problem, line } = scene;
  const spans = outputs.map((column) => spanOf(line.map((model) => problem.effect(model, column))));
  const [least = 0, most = 0] = extent(spans.flat());
  // A custom problem's outputs may be in any units.
  const isScaled =
    !problem.hasLoss && spans.some(([low, high]) => high - low < (most - least) * LEAST_SHARE);
  const height = (model: Model, i: number) => {
    const [low, high] = isScaled ? (spans[i] ?? [0, 1]) : [0, 1];
    return (problem.effect(model, outputs[i] ?? "") - low) / (high - low);
  };
  const nameOf = (column: string, i: number) =>
    problem.nameOf(column) + (isScaled ? `: ${tickLabels(spans[i] ?? []).join(" to ")}` : "");
  const values = outputs.flatMap((_, i) => line.map((model) => height(model, i)));
  const unit = problem.builtin ? "coefficient × its feature's standard deviation" : "value";
  const label = isScaled ? "share of each output's own range" : unit;
  const { options, top, run, met, rules, notes } = frameOf(scene, values, label, width, withCursor);
  const stroke = (i: number) => PALETTE[i] ?? INK;
  const paths = outputs.map((_, i) =>
    marks.curve(problem, line, (model) => [run(model.weight), height(model, i)], {
      stroke: stroke(i),
    }),
  );
  const symbols = marks.selectedMarks(met, ({ weight }) => [run(weight), top]);
  return {
    plot: Plot.plot({ ...options, marks: [paths, rules, symbols] }),
    key: [
      ...outputs.map((column, i) => ({ text: nameOf(column, i), stroke: stroke(i) })),
      ...met.map((model) => marks.selectedKey(scene, model)),
      ...notes,
    ],
  };
}

export function drawValidation(scene: Scene, width: number, withCursor: boolean): Drawing {
  const { problem, line } = scene;
  const mean = (model: Model) => model.read("cv_mean");
  const low = (model: Model) => mean(model) - model.read("cv_se");
  const high = (model: Model) => mean(model) + model.read("cv_se");
  const values = [...line.map(low), ...line.map(high), ...marks.onSlice(scene).map(mean)];
  const label = `${labelOf(problem, "cv_mean")} ± one standard error`;
  const frame = frameOf(scene, values, label, width, withCursor);
  const x = (model: Model) => frame.run(model.weight);
  const place = (model: Model): Place => [x(model), mean(model)];
  const plot = Plot.plot({
    ...frame.options,
    marks: [
      Plot.ruleX(line, { x, y1: low, y2: high, stroke: "#c4cad3" }),
      marks.curve(problem, line, place, { stroke: PALETTE[0] ?? INK, strokeWidth: 2 }),
      frame.rules,
      marks.selectedMarks(frame.selected, place),
    ],
  });
  const entry = (model: Model) =>
    marks.selectedKey(scene, model, frame.met.includes(model) ? "" : " (off this line)");
  const hasGaps = line.some((model) => Number.isNaN(mean(model)));
  const gaps = hasGaps ? [{ text: "The curve is left out where the map does not know it" }] : [];
  return { plot, key: [...frame.selected.map(entry), ...frame.notes, ...gaps] };
}
