// All the plots of one plane, and the pinned point and slice that they share.
import { cloudFigure } from "./cloud";
import { Figure, choice, element } from "./dom";
import { type Grid, type Point, titleOf } from "./grid";
import { drawHeatMap } from "./heatmap";
import { ModelPanel } from "./model";
import { drawPaths, drawValidation } from "./slices";

/** What outlasts a new map. */
export interface Preferences {
  mesh: boolean;
  samples: boolean;
  pinned?: { x: number; y: number; rule?: string };
}

const ARROWS: Partial<Record<string, [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

export class Explorer {
  readonly root: HTMLElement;
  private readonly panel: ModelPanel;
  private readonly figures: Figure[] = [];
  private pinned: Point;
  /** Across, up, or to a second point. */
  private direction: "x" | "y" | Point = "x";
  private readonly directions = element("div", { className: "controls" });

  constructor(
    private readonly grid: Grid,
    private readonly preferences: Preferences,
  ) {
    this.pinned = this.firstPin();
    this.panel = new ModelPanel(
      grid,
      () => this.pinned,
      (point) => {
        this.pin(point);
      },
    );
    const { leading, columns } = grid.view;
    const criteria = ["cv_mean", "cv_se", "aicc", "nonzero"].filter((column) => grid.has(column));
    const heated = [...criteria, ...leading].slice(0, 4);
    const objectives = columns.filter((column) => column.startsWith("objective."));
    const colour = heated[0] ?? "error";
    const section = (
      title: string,
      hint: string,
      figures: (Figure | false)[],
      ...controls: Node[]
    ) => {
      const shown = figures.filter((figure) => figure !== false);
      this.figures.push(...shown);
      const plots = element("div", { className: "plots" }, ...shown.map((figure) => figure.root));
      return element(
        "section",
        {},
        element("h2", {}, title),
        element("p", { className: "hint" }, hint),
        ...controls,
        plots,
      );
    };
    const marks = grid.selected.length > 0 ? " ★ min, ■ 1se, ◆ aicc." : "";
    this.root = element(
      "div",
      { className: "explorer" },
      section(
        "The map",
        `Point to read a model, and click or use the arrow keys to pin it.${marks}`,
        heated.map((column) => this.heatMap(column)),
      ),
      this.panel.root,
      section(
        "Along a slice",
        "The dashed line through the pinned model. Shift-click the map to end it anywhere.",
        [
          this.sliceFigure(grid.has("nonzero") ? "Coefficient paths" : "Paths", drawPaths, leading),
          grid.has("cv_mean") && this.sliceFigure("CV curve", drawValidation, ["cv_mean", "cv_se"]),
        ],
        this.directions,
      ),
      section(
        "In three dimensions",
        `Drag to turn. Dots are coloured as in “${titleOf(colour)}”.`,
        [
          cloudFigure("Solution set", grid, leading, colour, () => this.pinned),
          objectives.length > 0 &&
            cloudFigure("Pareto front", grid, objectives, colour, () => this.pinned),
        ],
      ),
    );
    this.redraw();
  }

  redraw(): void {
    this.panel.show(this.pinned);
    for (const figure of this.figures) figure.redraw();
    const names = this.grid.isTriangle ? ["across", "up"] : ["λ", "α"];
    const chosen =
      typeof this.direction === "string"
        ? (names[this.direction === "x" ? 0 : 1] ?? "")
        : "to a second point";
    const picker = choice("Direction", [...new Set([...names, chosen])], chosen, (picked) => {
      this.direction = picked === names[1] ? "y" : "x";
      this.redraw();
    });
    this.directions.replaceChildren(...(this.grid.isFlat ? [] : [picker]));
  }

  private firstPin(): Point {
    const { grid } = this;
    const wanted = this.preferences.pinned;
    const middle = grid.at((grid.x.first + grid.x.last) / 2, grid.y.last / 2);
    const kept = wanted?.rule
      ? grid.selected.find(({ rule }) => rule === wanted.rule)
      : wanted && grid.at(wanted.x, wanted.y);
    const point = [kept, grid.selected[0], middle].find((each) => each && !Number.isNaN(each.x));
    if (!point) throw new Error("The view is empty.");
    return point;
  }

  private pin(point: Point): void {
    this.pinned = this.preferences.pinned = point;
    this.redraw();
  }

  private slice(): Point[] {
    const { grid, direction } = this;
    const { x, y } = this.pinned;
    if (Number.isNaN(x)) return grid.along([grid.x.first, 0], [grid.x.last, 0]);
    if (direction === "x") return grid.along([grid.x.first, y], [grid.x.last, y]);
    return direction === "y"
      ? grid.along([x, grid.y.first], [x, grid.y.last])
      : grid.along([x, y], [direction.x, direction.y]);
  }

  private heatMap(column: string): Figure {
    const { grid } = this;
    const onPoint = (point: Point | null, event: PointerEvent) => {
      if (event.type !== "pointerdown" || !point) {
        this.panel.show(point ?? this.pinned);
      } else if (event.shiftKey) {
        this.direction = point;
        this.redraw();
      } else {
        this.pin(point);
      }
    };
    const draw = (width: number) =>
      drawHeatMap(
        grid,
        column,
        width,
        { ...this.preferences, pinned: this.pinned, slice: this.slice() },
        onPoint,
      );
    const figure = new Figure(titleOf(column), draw, () => grid.table(grid.points, [column]));
    figure.frame.classList.add("heat");
    figure.frame.tabIndex = 0;
    figure.frame.onkeydown = (event) => {
      const move = ARROWS[event.key];
      if (!move) return;
      event.preventDefault();
      this.pin(
        grid.at(this.pinned.x + move[0] * grid.x.step, this.pinned.y + move[1] * grid.y.step) ??
          this.pinned,
      );
    };
    return figure;
  }

  private sliceFigure(title: string, draw: typeof drawPaths, columns: string[]): Figure {
    return new Figure(
      title,
      (width) => draw(this.grid, this.slice(), this.pinned, width),
      () => this.grid.table(this.slice(), columns),
    );
  }
}
