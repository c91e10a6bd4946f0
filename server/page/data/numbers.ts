// Numbers as text.
import { min, pairs, range } from "d3";

function spell(value: number, digits: number): string {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  return size !== 0 && (size < 1e-4 || size >= 1e7) ? rounded.toExponential() : String(rounded);
}

export function shortNumber(value: number, digits = 5): string {
  if (Number.isNaN(value)) return "–";
  return Number.isFinite(value) ? spell(value, digits) : "unknown";
}

export function percent(value: number): string {
  if (value > 0 && value < 1e-5) return "under 0.001%";
  return Number.isFinite(value) ? `${spell(100 * value, 2)}%` : "unknown";
}

/** The shortest labels that misplace no tick by more than a fiftieth of the least gap. */
export function tickLabels(ticks: number[]): string[] {
  const slack = (min(pairs(ticks, (a, b) => Math.abs(b - a))) ?? 0) / 50;
  const digits = range(1, 17).find((count) =>
    ticks.every((tick) => Math.abs(Number(tick.toPrecision(count)) - tick) <= slack),
  );
  return ticks.map((tick) => spell(tick, digits ?? 17));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}
