// Axes and colours.
import type * as Plot from "@observablehq/plot";
import { extent, range, scaleLinear } from "d3";
import type { Model } from "../data/model";
import { tickLabels } from "../data/numbers";
import { FONT_SIZE, textWidth, wrap } from "./sheet";

export interface Scale {
  type?: "log";
  domain: [number, number];
  ticks: number[];
  tickFormat: (tick: number) => string;
}

/** Never of length zero. */
export function spanOf(values: number[]): [number, number] {
  const [least = 0, most = 0] = extent(values.filter(Number.isFinite));
  const size = Math.max(Math.abs(least), Math.abs(most));
  // What differs by rounding alone is constant.
  const margin = most - least > 1e-13 * size ? 0 : size / 100 || 1;
  return [least - margin, most + margin];
}

export function linearScale(values: number[], count = 5): Scale {
  const domain = spanOf(values);
  const ticks = scaleLinear().domain(domain).ticks(count);
  const labels = tickLabels(ticks);
  return { domain, ticks, tickFormat: (tick) => labels[ticks.indexOf(tick)] ?? "" };
}

/** With ticks at powers of ten, if it passes two. */
export function logScale(values: number[], count: number): Scale {
  const [least, most] = spanOf(values);
  const [first, last] = [Math.ceil(Math.log10(least)), Math.floor(Math.log10(most))];
  if (last <= first) return { ...linearScale(values, count), type: "log" };
  const ticks = range(first, last + 1, Math.ceil((last - first + 1) / count)).map((power) =>
    Number(`1e${String(power)}`),
  );
  const labels = tickLabels(ticks);
  const tickFormat = (tick: number) => labels[ticks.indexOf(tick)] ?? "";
  return { type: "log", domain: [least, most], ticks, tickFormat };
}

export const widestTick = ({ ticks, tickFormat }: Scale): number =>
  Math.max(0, ...ticks.map((tick) => textWidth(tickFormat(tick))));

/** How many ticks fit across a plot. */
export const tickCount = (width: number): number => Math.max(2, Math.floor(width / 75));

/** Options for a plot whose margins have room for all of its ticks and labels. */
export function framed(
  width: number,
  height: number,
  x: Scale & { label: string },
  y: (Scale & { label: string }) | null,
): Plot.PlotOptions {
  const lines = (label: string) => wrap(label, width - 24);
  const [below, above] = [lines(x.label), y ? lines(y.label) : []];
  const marginRight = 8 + widestTick(x) / 2;
  const marginLeft = Math.max(marginRight, y ? 16 + widestTick(y) : 0);
  const marginTop = 14 + above.length * FONT_SIZE;
  const marginBottom = 26 + below.length * FONT_SIZE;
  // Crowded ticks are thinned.
  const room = (width - marginLeft - marginRight) / x.ticks.length;
  const ticks = x.ticks.filter((_, i) => i % Math.ceil((widestTick(x) + 6) / room) === 0);
  const shared = { labelArrow: false } as const;
  return {
    ...{ width, marginLeft, marginRight, marginTop, marginBottom },
    height: height + marginTop + marginBottom,
    x: { ...x, ...shared, ticks, label: below.join("\n"), labelAnchor: "center" },
    y: y ? { ...y, ...shared, label: above.join("\n") } : { axis: null },
  };
}

/** What matters in a criterion is a shallow dip beside steep walls, so its low end is stretched. */
const CRITERION_SHARES = [0, 0.02, 0.1, 0.35, 1];

/** Guesses far from every sample do not set the range. */
export function colourScale(
  column: string,
  models: Model[],
): Plot.ScaleOptions & { domain: number[] } {
  const near = models.filter((model) => !model.isFar);
  const [least, most] = spanOf(
    (near.length > 0 ? near : models).map((model) => model.read(column)),
  );
  const shares = ["cv_mean", "aicc"].includes(column) ? CRITERION_SHARES : [0, 0.5, 1];
  return {
    type: "linear",
    domain: shares.map((share) => least + share * (most - least)),
    range: shares.map((_, i) => i / (shares.length - 1)),
    scheme: "viridis",
    clamp: true,
    unknown: "white",
  };
}
