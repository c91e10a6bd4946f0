// A plane of a view, unpacked. The server has worked out every model on it.
import { least, range } from "d3";
import { type Plane, type View, bytesOf } from "./messages";
import { type Columns, type Model, columnsOf, modelsOf } from "./model";
import { type Place, Slice, isSameWeight } from "./slice";

/** Across the plane, up it, or to a second weight. */
export type Direction = "x" | "y" | number[];

function placesOf(base64: string): Place[] {
  const numbers = new Float32Array(bytesOf(base64).buffer);
  return range(0, numbers.length, 2).map((i) => [numbers[i] ?? NaN, numbers[i + 1] ?? NaN]);
}

export function sliceOf({ face, objectives, rest }: View): Slice {
  return new Slice(
    face.map((name) => objectives.indexOf(name)),
    rest,
  );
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

  clamp(value: number): number {
    return Math.max(this.first, Math.min(this.last, value));
  }

  nearest(value: number): number {
    return Math.round((this.clamp(value) - this.first) / this.step);
  }

  /** Out to the edges of the first and the last cell. */
  get extent(): [number, number] {
    return [this.first - this.step / 2, this.last + this.step / 2];
  }
}

export class Grid {
  readonly x: Axis;
  readonly y: Axis;
  readonly slice: Slice;
  readonly isTriangle: boolean;
  readonly mesh: Place[];
  readonly samplePlaces: Place[];
  readonly samples: Model[];
  private readonly columns: Columns;
  private unpacked?: { models: Model[]; cells: (Model | undefined)[] };

  constructor(
    readonly view: View,
    readonly plane: Plane,
  ) {
    this.x = new Axis(plane.x);
    this.y = new Axis(plane.y);
    this.slice = sliceOf(view);
    this.isTriangle = plane.kind === "KIND_TRIANGLE";
    this.columns = columnsOf(view.columns);
    this.mesh = placesOf(plane.mesh);
    this.samplePlaces = placesOf(plane.samples);
    this.samples = this.unpack(view.sampleValues);
  }

  get models(): Model[] {
    return this.contents.models;
  }

  /** The models, with x changing fastest. Undefined outside the triangle. */
  get cells(): (Model | undefined)[] {
    return this.contents.cells;
  }

  has(column: string): boolean {
    return this.columns.has(column);
  }

  /** λ and α of the face's penalties alone. */
  lambdaAlpha(weight: number[]): [lambda: number, alpha: number] {
    const [ratio, alpha] = this.slice.ratioOf(weight);
    return [ratio * this.view.lambdaUnit, alpha];
  }

  /** What lies beyond the grid is put on its rim. */
  placeOf(weight: number[]): Place {
    if (this.isTriangle) return this.slice.placeInTriangle(weight);
    const [lambda, alpha] = this.lambdaAlpha(weight);
    return [this.x.clamp(Math.log10(lambda)), this.y.clamp(alpha)];
  }

  at([x, y]: Place): Model | undefined {
    return this.cells[this.y.nearest(y) * this.x.lines.length + this.x.nearest(x)];
  }

  nearest(weight: number[]): Model | undefined {
    const [x, y] = this.placeOf(weight);
    // On the triangle's edge, the nearest cell may be outside.
    return (
      this.at([x, y]) ??
      least(this.models, (model) => {
        const [otherX, otherY] = this.placeOf(model.weight);
        return Math.hypot(otherX - x, otherY - y);
      })
    );
  }

  /** The model at this very weight, if the grid has it. */
  find(weight: number[]): Model | undefined {
    const model = this.at(this.placeOf(weight));
    return model && isSameWeight(model.weight, weight) ? model : undefined;
  }

  get middle(): Model | undefined {
    return this.at([(this.x.first + this.x.last) / 2, this.y.last / 2]);
  }

  /** The line through a weight: as `plane` has it if it does, and else the grid's nearest. */
  line(weight: number[], direction: Direction, plane = this.plane): Model[] {
    const [x, y] = this.placeOf(weight);
    if (typeof direction !== "string") return this.between([x, y], this.placeOf(direction));
    const cross = plane.crosses.find((each) => isSameWeight(each.weight, weight));
    const tabulated = this.unpack((direction === "x" ? cross?.alongX : cross?.alongY) ?? "");
    if (tabulated.length > 0) return tabulated;
    return direction === "x"
      ? this.between([this.x.first, y], [this.x.last, y])
      : this.between([x, this.y.first], [x, this.y.last]);
  }

  /** Most readers never look at the second plane. */
  private get contents() {
    if (this.unpacked) return this.unpacked;
    const models = this.unpack(this.plane.values);
    let next = 0;
    const cells = Array.from(bytesOf(this.plane.inside), (inside) =>
      inside ? models[next++] : undefined,
    );
    this.unpacked = { models, cells };
    return this.unpacked;
  }

  private between(from: Place, to: Place): Model[] {
    const [dx, dy] = [to[0] - from[0], to[1] - from[1]];
    const steps = Math.round(Math.max(1, Math.abs(dx / this.x.step), Math.abs(dy / this.y.step)));
    const passed = range(steps + 1).map((i) =>
      this.at([from[0] + (dx * i) / steps, from[1] + (dy * i) / steps]),
    );
    return [...new Set(passed)].filter((model) => model !== undefined);
  }

  private unpack(base64: string): Model[] {
    return modelsOf(base64, this.columns, this.view.objectives.length);
  }
}
