// Where weights lie on a slice of the simplex, as view.proto lays it out.
import { sum } from "d3";

export type Place = [x: number, y: number];

const TRIANGLE_HEIGHT = Math.sqrt(3) / 2;
/** Weights that differ by less are the same. */
const ROUNDING = 1e-9;

export function isSameWeight(a: number[], b: number[]): boolean {
  return a.every((entry, m) => Math.abs(entry - (b[m] ?? NaN)) <= ROUNDING * entry);
}

export class Slice {
  constructor(
    /** The positions of the two or three objectives whose weights vary, in ascending order. */
    readonly face: number[],
    /** The fixed weights of the others. */
    readonly rest: number[],
  ) {}

  /** Undefined for a weight that leaves the face nothing to share out. */
  static through(face: number[], weight: number[]): Slice | undefined {
    const rest = weight.map((entry, m) => (face.includes(m) ? 0 : entry));
    return sum(rest) < 1 - ROUNDING ? new Slice(face, rest) : undefined;
  }

  get isFlat(): boolean {
    return this.face.length === 2;
  }

  holds(weight: number[]): boolean {
    const off = (entry: number, m: number) => Math.abs(entry - (this.rest[m] ?? 0));
    return sum(weight, (entry, m) => (this.face.includes(m) ? 0 : off(entry, m))) <= ROUNDING;
  }

  /** The weight that shares out the face's part in these proportions. */
  weightOf(shares: number[]): number[] {
    const scale = (1 - sum(this.rest)) / sum(shares.slice(0, this.face.length));
    return this.rest.map((fixed, m) => fixed + scale * (shares[this.face.indexOf(m)] ?? 0));
  }

  sharesOf(weight: number[]): number[] {
    const shares = this.face.map((m) => weight[m] ?? NaN);
    return shares.map((share) => share / sum(shares));
  }

  /** The ratio of the face's penalties to the loss, and the first one's share in that. */
  ratioOf(weight: number[]): [ratio: number, alpha: number] {
    const [loss = NaN, first = NaN, second = 0] = this.sharesOf(weight);
    return [(first + second) / loss, second === 0 ? 1 : first / (first + second)];
  }

  weightOfRatio(ratio: number, alpha: number): number[] {
    return this.weightOf([1, ratio * alpha, ratio * (1 - alpha)]);
  }

  placeInTriangle(weight: number[]): Place {
    const [, second = NaN, third = 0] = this.sharesOf(weight);
    return [second + third / 2, third * TRIANGLE_HEIGHT];
  }
}
