// What a session's models have in common, and what is in one of them.
import type { Answer, Builtin, Session } from "./messages";
import { type Columns, Model, columnsOf } from "./model";

/** A map's error is an average, so that single answers of a good map pass its tolerance. */
const UNSURE_TOLERANCES = 3;

/** An entry of a model's solution. */
export interface Output {
  column: string;
  name: string;
  value: number;
  /** The value in the units in which outputs compare. */
  effect: number;
}

export class Problem {
  readonly title: string;
  readonly objectives: string[];
  readonly builtin?: Builtin;
  /** Whether the first objective is a loss, and the others are penalties. */
  readonly hasLoss: boolean;
  /** The outputs' columns. */
  readonly outputs: string[];
  readonly intercepts: string[];
  /** The map is unsure of an answer with a greater error. */
  readonly greatestError: number;
  private readonly columns: Columns;
  private readonly scales: Map<string, number>;

  constructor({ name, objectives, outputs, spec }: Session) {
    this.title = name;
    this.objectives = objectives;
    this.builtin = spec?.builtin;
    this.hasLoss = Boolean(spec?.builtin ?? spec?.custom?.penalties);
    this.greatestError = UNSURE_TOLERANCES * (spec?.tolerance ?? NaN);
    this.outputs = outputs.map((output) => (this.hasLoss ? "coef." : "value.") + output);
    const { family, classes = [], recipe, summary } = this.builtin ?? {};
    const predictors = family === "FAMILY_MULTINOMIAL" ? classes : (recipe?.targets ?? []);
    this.intercepts =
      predictors.length > 1 ? predictors.map((each) => `intercept.${each}`) : ["intercept"];
    // A feature has a coefficient for each intercept.
    const scaleOf = (j: number) => summary?.scales[Math.floor(j / this.intercepts.length)] ?? 1;
    this.scales = new Map(this.outputs.map((column, j) => [column, scaleOf(j)]));
    this.columns = columnsOf([
      ...objectives.map((objective) => `w.${objective}`),
      ...["lambda", "alpha", ...this.intercepts, ...this.outputs],
      ...objectives.map((objective) => `objective.${objective}`),
      ...["cv_mean", "cv_se", "aicc", "nonzero", "error", "exact", "far"],
    ]);
  }

  modelOf(answer: Answer, rule?: string): Model {
    const intercepts = [answer.intercept ?? [], answer.intercepts].flat();
    const values = [
      ...[...answer.weight, answer.lambda, answer.alpha],
      ...this.intercepts.map((_, k) => intercepts[k]),
      ...answer.solution,
      ...this.objectives.map((_, m) => answer.objectives[m]),
      ...[answer.cvMean, answer.cvSe, answer.aicc, this.hasLoss ? answer.nonzero : NaN],
      ...[answer.error, answer.exact, answer.far || NaN],
    ];
    return new Model(this.columns, values.map(Number), answer.weight, rule);
  }

  selectedModels({ selected = {} }: Session["status"]): Model[] {
    const rules = [
      ["min", selected.min],
      ["1se", selected.oneSe],
      ["aicc", selected.aicc],
    ] as const;
    return rules.flatMap(([rule, answer]) => (answer ? [this.modelOf(answer, rule)] : []));
  }

  isOutput(column: string): boolean {
    return this.scales.has(column);
  }

  nameOf(output: string): string {
    return output.slice(output.indexOf(".") + 1);
  }

  /** A built-in problem's coefficients compare per standard deviation of their features. */
  effect(model: Model, output: string): number {
    return model.read(output) * (this.scales.get(output) ?? NaN);
  }

  isUnsure(model: Model): boolean {
    return model.isFar || model.read("error") > this.greatestError;
  }

  /** How many outputs that may not be zero are missing from a model on a grid. */
  missing(model: Model): number {
    const held = this.outputs.filter((column) => model.has(column));
    return this.hasLoss
      ? model.read("nonzero") - held.filter((column) => model.read(column) !== 0).length
      : this.outputs.length - held.length;
  }

  /** The outputs that are known; a regression's come with the most important first. */
  outputsOf(model: Model): Output[] {
    const isWhole = this.missing(model) === 0;
    const outputs = this.outputs
      .filter((column) => isWhole || model.has(column))
      .map((column) => ({
        column,
        name: this.nameOf(column),
        value: model.has(column) ? model.read(column) : 0,
        effect: model.has(column) ? this.effect(model, column) : 0,
      }));
    return this.hasLoss ? outputs.sort((a, b) => Math.abs(b.effect) - Math.abs(a.effect)) : outputs;
  }

  /** A model that misses nothing, as `bezmap query` prints it. */
  tableOf(model: Model): [string[], number[]] {
    const names = [...this.columns.keys()].filter(
      (column) => this.isOutput(column) || !Number.isNaN(model.read(column)),
    );
    return [names, names.map((column) => (model.has(column) ? model.read(column) : 0))];
  }
}

/** Whether a name has every word of a search, in any letter case. */
export function matcher(search: string): (name: string) => boolean {
  const words = search.toLowerCase().split(/\s+/);
  return (name) => words.every((word) => name.toLowerCase().includes(word));
}
