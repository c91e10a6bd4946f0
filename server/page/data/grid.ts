// A plane of a view, unpacked. The server has worked out every number in it.
import type { PlaneMessage, View } from "./api";
import type { Table } from "./dom";

/** A model, and where it is on the plane. */
export interface Point {
  x: number;
  y: number;
  /** For each of the view's columns. */
  values: ArrayLike<number>;
  /** The rule that selected it, if one did. */
  rule?: string;
}

function bytesOf(base64: string): Uint8Array<ArrayBuffer> {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

function pairsOf(base64: string): [number, number][] {
  const numbers = new Float32Array(bytesOf(base64).buffer);
  return Array.from({ length: numbers.length / 2 }, (_, i) => [
    numbers[2 * i] ?? NaN,
    numbers[2 * i + 1] ?? NaN,
  ]);
}

/** Evenly spaced lines. */
class Axis {
  readonly first: number;
  readonly last: number;
  readonly step: number;

  constructor(readonly lines: number[]) {
    this.first = lines[0] ?? 0;
    this.last = lines.at(-1) ?? 0;
    this.step = lines.length > 1 ? (this.last - this.first) / (lines.length - 1) : 1;
  }

  nearest(value: number): number {
    return Math.max(
      0,
      Math.min(this.lines.length - 1, Math.round((value - this.first) / this.step)),
    );
  }

  /** Out to the edges of the first and the last cell. */
  get extent(): [number, number] {
    return [this.first - this.step / 2, this.last + this.step / 2];
  }
}

export class Grid {
  readonly x: Axis;
  readonly y: Axis;
  readonly isTriangle: boolean;
  /** With x changing fastest. Null outside the triangle. */
  readonly cells: (Point | null)[] = [];
  readonly points: Point[] = [];
  readonly selected: Point[];
  readonly mesh: [number, number][];
  readonly samples: [number, number][];

  constructor(
    readonly view: View,
    plane: PlaneMessage,
  ) {
    this.x = new Axis(plane.x);
    this.y = new Axis(plane.y);
    this.isTriangle = plane.kind === "KIND_TRIANGLE";
    const [inside, width] = [bytesOf(plane.inside), view.columns.length];
    const values = new Float64Array(bytesOf(plane.values).buffer);
    for (const y of plane.y) {
      for (const x of plane.x) {
        const start = this.points.length * width;
        const point = inside[this.cells.length]
          ? { x, y, values: values.subarray(start, start + width) }
          : null;
        this.cells.push(point);
        if (point) this.points.push(point);
      }
    }
    this.selected = view.selected.map(({ rule, values }, i) => ({
      x: Number(plane.selected[2 * i]),
      y: Number(plane.selected[2 * i + 1]),
      values: values.map(Number),
      rule,
    }));
    this.mesh = pairsOf(plane.mesh);
    this.samples = pairsOf(plane.samples);
  }

  get isFlat(): boolean {
    return this.y.lines.length === 1;
  }

  has(column: string): boolean {
    return this.view.columns.includes(column);
  }

  reader(column: string): (point: Point | null) => number {
    const index = this.view.columns.indexOf(column);
    return (point) => point?.values[index] ?? NaN;
  }

  at(x: number, y: number): Point | null {
    return this.cells[this.y.nearest(y) * this.x.lines.length + this.x.nearest(x)] ?? null;
  }

  /** The points that a straight line passes. */
  along(from: [number, number], to: [number, number]): Point[] {
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const steps = Math.max(
      1,
      Math.round(Math.max(Math.abs(dx / this.x.step), Math.abs(dy / this.y.step))),
    );
    const passed = Array.from({ length: steps + 1 }, (_, i) =>
      this.at(from[0] + (dx * i) / steps, from[1] + (dy * i) / steps),
    );
    return [...new Set(passed)].filter((point) => point !== null);
  }

  /** These columns of these points, after their weights. */
  table(points: Point[], columns: string[]): Table {
    const places = this.view.columns.filter((name) => /^(w\.|lambda$|alpha$)/.test(name));
    const names = [...new Set([...places, ...columns, "error", "exact"])];
    const readers = names.map((name) => this.reader(name));
    return [names, ...points.map((point) => readers.map((read) => read(point)))];
  }
}

const TITLES: Partial<Record<string, string>> = {
  cv_mean: "CV error",
  cv_se: "CV standard error",
  aicc: "AICc",
  nonzero: "Nonzero coefficients",
  error: "Error of the map",
  lambda: "λ",
  alpha: "α",
};

/** A column's name, for people. */
export function titleOf(column: string): string {
  return (
    TITLES[column] ?? column.replace(/^(coef|value|objective)\./, "").replace(/^w\./, "weight of ")
  );
}
