// The marks that mean the same on every plot, and their entries in a key.
import * as Plot from "@observablehq/plot";
import { type SymbolType, symbolCircle, symbolDiamond, symbolSquare, symbolStar } from "d3";
import type { Model } from "../data/model";
import { percent } from "../data/numbers";
import type { Problem } from "../data/problem";
import type { Place } from "../data/slice";
import { placeName } from "../data/words";
import type { Scene } from "../state/scene";
import { INK, type KeyEntry } from "./sheet";

export const CURSOR = "#e6007e";
export const GREY = "#8a929c";
export const DOTTED = "1.5 3";

const SYMBOLS: Partial<Record<string, SymbolType>> = {
  min: symbolStar,
  "1se": symbolSquare,
  aicc: symbolDiamond,
};

const symbolOf = ({ rule = "" }: Model) => SYMBOLS[rule] ?? symbolCircle;

export const onSlice = ({ selected, grid }: Scene): Model[] =>
  selected.filter(({ weight }) => grid.slice.holds(weight));

/** The first is drawn on top. */
export function selectedMarks(models: Model[], place: (model: Model) => Place): Plot.Markish {
  return models.toReversed().map((model) =>
    Plot.dot([place(model)], {
      ...{ r: 5, symbol: symbolOf(model), fill: "white", stroke: INK, strokeWidth: 1 },
      ariaDescription: model.rule,
    }),
  );
}

export function selectedKey({ grid }: Scene, model: Model, remark = ""): KeyEntry {
  const text = `${model.rule ?? ""}: ${placeName(grid, model.weight)}${remark}`;
  return { text, symbol: symbolOf(model), fill: "white", stroke: INK };
}

export function pinMark(place: Place): Plot.Markish {
  return Plot.dot([place], { r: 9, stroke: CURSOR, strokeWidth: 2, ariaDescription: "cursor" });
}

export const SAMPLE_STYLE = { fill: INK, stroke: "white", strokeWidth: 0.5 };
export const SAMPLE_KEY: KeyEntry = { text: "sample", symbol: symbolCircle, fill: INK };

/** Why the map is unsure of some of these models. Empty if it is sure of all. */
export function doubtOf(problem: Problem, models: Model[]): string {
  const unsure = models.filter((model) => problem.isUnsure(model));
  return [
    unsure.some((model) => model.isFar) && "far from every sample",
    unsure.some((model) => !model.isFar) &&
      `may be off by more than ${percent(problem.greatestError)}`,
  ]
    .filter(Boolean)
    .join(", or ");
}

/** A curve that is dotted where the map is unsure. */
export function curve(
  problem: Problem,
  models: Model[],
  place: (model: Model) => Place,
  style: { stroke: string; strokeWidth?: number },
): Plot.Markish {
  const gapped = models.map((model) => (problem.isUnsure(model) ? [NaN, NaN] : place(model)));
  return [
    Plot.line(models.map(place), { ...style, strokeWidth: 1, strokeDasharray: DOTTED, clip: true }),
    Plot.line(gapped, { ...style, clip: true }),
  ];
}

export function curveKey(problem: Problem, models: Model[]): KeyEntry[] {
  const doubt = doubtOf(problem, models);
  return doubt ? [{ text: `unsure: ${doubt}`, stroke: GREY, dashes: DOTTED }] : [];
}
