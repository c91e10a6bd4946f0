// One answer of the map, as a row of named numbers.
import { bytesOf } from "./messages";

/** Each column's position in a row. The names are those of `bezmap query`. */
export type Columns = Map<string, number>;

export const columnsOf = (names: string[]): Columns => new Map(names.map((name, i) => [name, i]));

export class Model {
  constructor(
    private readonly columns: Columns,
    private readonly values: ArrayLike<number>,
    readonly weight: number[],
    /** The rule that selected it, if one did. */
    readonly rule?: string,
  ) {}

  has(column: string): boolean {
    return this.columns.has(column);
  }

  /** NaN for what it does not have. */
  read(column: string): number {
    return this.values[this.columns.get(column) ?? -1] ?? NaN;
  }

  get isExact(): boolean {
    return this.read("exact") === 1;
  }

  get isFar(): boolean {
    return this.read("far") === 1;
  }
}

/** Unpacks rows of doubles, which begin with their weights. */
export function modelsOf(base64: string, columns: Columns, objectives: number): Model[] {
  const values = new Float64Array(bytesOf(base64).buffer);
  return Array.from({ length: values.length / columns.size }, (_, i) => {
    const row = values.subarray(i * columns.size, (i + 1) * columns.size);
    return new Model(columns, row, [...row.subarray(0, objectives)]);
  });
}
