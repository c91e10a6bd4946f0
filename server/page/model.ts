// The panel that shows one model.
import { type Double, call, messageOf, report } from "./api";
import { button, downloadCsv, element, percent, shortNumber } from "./dom";
import { type Grid, type Point, titleOf } from "./grid";

const FIGURES = ["lambda", "alpha", "cv_mean", "cv_se", "aicc", "nonzero", "intercept"];

export class ModelPanel {
  readonly root: HTMLElement;
  private readonly heading = element("h3");
  private readonly trust = element("p", { className: "trust" });
  private readonly rows = element("tbody");
  private readonly outcome = element("p", { className: "hint", role: "status" });
  /** Each leading output's greatest size on the plane, which a full bar stands for. */
  private readonly sizes = new Map<string, number>();

  constructor(
    private readonly grid: Grid,
    private readonly pinned: () => Point,
    private readonly pin: (point: Point) => void,
  ) {
    const { leading, outputs } = grid.view;
    for (const column of leading) {
      const read = grid.reader(column);
      this.sizes.set(
        column,
        grid.points.reduce((most, point) => Math.max(most, Math.abs(read(point))), 0),
      );
    }
    const rules = grid.selected.map((point) =>
      button(point.rule ?? "", () => {
        pin(point);
      }),
    );
    this.root = element(
      "aside",
      {},
      rules.length > 0 && element("div", { className: "controls" }, "Selected:", ...rules),
      this.heading,
      this.trust,
      element("table", {}, this.rows),
      outputs > leading.length &&
        element(
          "p",
          { className: "hint" },
          `The leading ${String(leading.length)} of ${String(outputs)}.`,
        ),
      !report && button("Solve exactly and download", () => this.solve()),
      this.outcome,
    );
  }

  show(point: Point): void {
    const read = (column: string) => this.grid.reader(column)(point);
    const { objectives, leading } = this.grid.view;
    this.heading.textContent = point.rule
      ? `The ${point.rule} model`
      : point === this.pinned()
        ? "The pinned model"
        : "Under the pointer";
    const reading =
      this.grid.has("far") && read("far")
        ? "Far from every sample: a guess"
        : `Read off the map; estimated error ${percent(read("error"))}`;
    this.trust.textContent = read("exact") ? "Solved exactly" : reading;
    const figures = FIGURES.filter((column) => !Number.isNaN(read(column)));
    this.rows.replaceChildren(
      ...[...objectives.map((name) => `w.${name}`), ...figures, ...leading].map((column) =>
        this.row(column, read(column)),
      ),
    );
    if (report && this.grid.has("aicc") && !read("exact")) {
      this.outcome.textContent = `To solve it: bezmap query MAP --exact --data FILE --weight ${this.weightOf(point).join()}`;
    } else if (report) {
      this.outcome.textContent = "";
    }
  }

  private row(column: string, value: number): HTMLElement {
    const size = this.sizes.get(column);
    const bar = element("span", { className: value < 0 ? "bar negative" : "bar" });
    bar.style.width = `${String(size ? Math.min(50, (50 * Math.abs(value)) / size) : 0)}%`;
    const row = element(
      "tr",
      { className: size === undefined ? "figure" : value === 0 ? "output zero" : "output" },
      element("th", { title: column }, titleOf(column)),
      element("td", { title: String(value) }, shortNumber(value)),
      element("td", {}, bar),
    );
    return row;
  }

  private weightOf(point: Point): number[] {
    return this.grid.view.objectives.map((name) => this.grid.reader(`w.${name}`)(point));
  }

  private async solve(): Promise<void> {
    const point = this.pinned();
    const { session, columns } = this.grid.view;
    this.outcome.textContent = "Solving…";
    try {
      const request = { session, weights: this.weightOf(point), exact: true };
      const solved = await call<{ columns: string[]; values: Double[] }>("BatchQuery", request);
      const values = solved.values.map(Number);
      downloadCsv(`${session}-exact`, [solved.columns, values]);
      this.pin({
        ...point,
        values: columns.map((column) => values[solved.columns.indexOf(column)] ?? NaN),
      });
      this.outcome.textContent = "";
    } catch (error) {
      this.outcome.textContent = `Not solved: ${messageOf(error)}`;
    }
  }
}
