// What sessions, columns and places are called.
import { sum } from "d3";
import type { Grid } from "./grid";
import type { Builtin, Session } from "./messages";
import { counted, shortNumber } from "./numbers";
import type { Problem } from "./problem";

type Words = Partial<Record<string, string>>;

const ENDINGS: Words = {
  STOP_REASON_BUDGET: "not converged: out of samples",
  STOP_REASON_NO_PROGRESS: "not converged: no progress",
  STOP_REASON_FAILED_SOLVES: "not converged: solves failed",
  STOP_REASON_INTERRUPTED: "not converged: interrupted",
  STOP_REASON_SIZE_LIMIT: "not converged: size limit",
  STOP_REASON_CONVERGED: "not converged: samples contradict the map",
};

export const lacksWorkers = ({ paused, status }: Session): boolean =>
  !paused && status.phase !== "PHASE_FINISHED" && status.workers === 0;

export function stateOf(session: Session): string {
  const { phase, converged, stopReason } = session.status;
  if (session.paused) return "paused";
  if (lacksWorkers(session)) return "waiting for workers";
  if (phase !== "PHASE_FINISHED") return phase.replace("PHASE_", "").toLowerCase();
  return converged ? "converged" : (ENDINGS[stopReason] ?? "fitted, not audited");
}

/** What a rule picks. */
export function meaningOf(rule: string, { objectives }: Problem): string {
  const hasGuard = objectives.some((name) => /^group(-ridge)?\./.test(name));
  const meanings: Words = {
    min: "The least CV error",
    "1se": "The simplest model within one standard error of min",
    aicc: "The least AICc, which weighs fit against size without folds",
  };
  const guard =
    hasGuard && rule === "min" ? ", with groups weighed apart only where the folds agree" : "";
  return (meanings[rule] ?? "") + guard;
}

const FAMILIES: Words = {
  FAMILY_GAUSSIAN: "Gaussian",
  FAMILY_BINOMIAL: "Binomial",
  FAMILY_POISSON: "Poisson",
  FAMILY_GAMMA: "Gamma",
  FAMILY_HUBER: "Huber",
  FAMILY_MULTINOMIAL: "Multinomial",
  FAMILY_COX: "Cox",
};

const MEASURES: Words = {
  MEASURE_SQUARED_ERROR: "mean squared error",
  MEASURE_ABSOLUTE_ERROR: "mean absolute error",
  MEASURE_MISCLASSIFICATION: "share of wrong classes",
  MEASURE_AUC: "1 − AUC",
  MEASURE_C_INDEX: "1 − C-index",
};

function measureOf({ measure, family }: Builtin): string {
  return MEASURES[measure] ?? (family === "FAMILY_GAUSSIAN" ? "mean squared error" : "deviance");
}

function targetOf({ recipe }: Builtin): string {
  const names = [recipe?.target, ...(recipe?.targets ?? [])].filter(Boolean);
  return names.length > 0 ? names.map((name = "") => `“${name}”`).join(", ") : "the target";
}

/** What a coefficient adds to. */
export function predictorOf(problem: Builtin): string {
  const { family, classes, recipe } = problem;
  const predictors: Words = {
    FAMILY_BINOMIAL: `the log odds of “${classes[1] ?? "1"}”`,
    FAMILY_MULTINOMIAL: "the log probability of the class that ends its name, up to a constant",
    FAMILY_POISSON: `the log of the mean of ${targetOf(problem)}`,
    FAMILY_GAMMA: `the log of the mean of ${targetOf(problem)}`,
    FAMILY_COX: `the log hazard of “${recipe?.eventColumn ?? ""}” being “${recipe?.positive ?? ""}”`,
  };
  return (
    predictors[family] ??
    (recipe?.targets.length ? "the target that ends its name" : targetOf(problem))
  );
}

/** The problem, in a few words. */
export function subjectOf({ builtin, objectives }: Problem): string {
  if (!builtin) return `A problem with ${counted(objectives.length, "objective")}`;
  return `${FAMILIES[builtin.family] ?? ""} regression of ${targetOf(builtin)}`;
}

export function describe(problem: Problem): string {
  const { builtin, objectives, outputs, intercepts } = problem;
  if (!builtin) {
    const size = counted(outputs.length, "output");
    return `${subjectOf(problem)} (${objectives.join(", ")}) and ${size}.`;
  }
  const { rows = "0", foldSizes = [] } = builtin.summary ?? {};
  const folds = foldSizes.length > 1 ? counted(foldSizes.length, "fold") : "the held-out rows";
  return [
    `${subjectOf(problem)} on ${counted(Number(rows) || sum(foldSizes), "row")} and`,
    `${counted(outputs.length / intercepts.length, "feature")},`,
    `penalized by ${objectives.slice(1).join(", ")}.`,
    `A coefficient is what one unit of its feature adds to ${predictorOf(builtin)}.`,
    `CV error is the ${measureOf(builtin)} on ${folds}; less is better.`,
  ].join(" ");
}

const TITLES: Words = {
  cv_mean: "CV error",
  cv_se: "CV standard error",
  aicc: "AICc",
  nonzero: "Nonzero coefficients",
  error: "Error of the map",
  lambda: "λ",
  alpha: "α",
};

/** A text, split where a line may best end. */
export const piecesOf = (text: string): string[] => text.split(/(?<=[\s_=/])/u);

/** A column's name, for people. */
export function titleOf(column: string): string {
  return (
    TITLES[column] ??
    column.replace(/^(?:coef|value|objective)\.|^(w|intercept)\./, (_, prefix?: string) =>
      prefix ? `${prefix === "w" ? "weight" : prefix} of ` : "",
    )
  );
}

/** The same for an axis, which must say what is measured. */
export function labelOf(problem: Problem, column: string): string {
  const title = titleOf(column);
  if (column.startsWith("coef.")) return `coefficient of ${title}`;
  const isMeasured = problem.builtin && column.startsWith("cv_");
  return isMeasured ? `${title} (${measureOf(problem.builtin)})` : title;
}

/** With other penalties beside them, the face's do not make up the whole of λ. */
export function lambdaName({ view }: Grid): string {
  return view.objectives.length > 3 ? `λ of ${view.face.slice(1).join(" + ")}` : "λ";
}

export function alphaName({ view }: Grid): string {
  return `α, the share of ${view.face[1] ?? ""}`;
}

/** Where a weight is on a grid's slice. */
export function placeName(grid: Grid, weight: number[]): string {
  if (grid.isTriangle) {
    const { objectives } = grid.view;
    const share = (m: number) => `${objectives[m] ?? ""} ${shortNumber(weight[m] ?? NaN, 3)}`;
    return `weights ${grid.slice.face.map(share).join(", ")}`;
  }
  const [lambda, alpha] = grid.lambdaAlpha(weight);
  const mix = grid.slice.isFlat ? "" : `, α = ${shortNumber(alpha, 3)}`;
  return `${lambdaName(grid)} = ${shortNumber(lambda, 3)}${mix}`;
}

/** The weights that a slice holds fixed. Empty without any other objectives. */
export function restName({ view }: Grid): string {
  const fixed = view.objectives.flatMap((name, m) =>
    view.face.includes(name) ? [] : [`${name} ${shortNumber(view.rest[m] ?? NaN, 3)}`],
  );
  return fixed.length > 0 ? `Other weights: ${fixed.join(", ")}` : "";
}
