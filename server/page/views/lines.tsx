// The plots along the line through the pinned model.
import { useCallback } from "preact/hooks";
import { tableOf } from "../data/files";
import { drawPaths, drawValidation } from "../plots/curves";
import { Select } from "./fields";
import { Figure } from "./figure";
import { type PlotProps, shownOutputs } from "./maps";

export function Lines({ scene, choose }: PlotProps) {
  const { problem, grid, line, direction } = scene;
  const outputs = shownOutputs(scene);
  const paths = useCallback(
    (width: number, withCursor: boolean) => drawPaths(scene, outputs, width, withCursor),
    [scene],
  );
  const validation = useCallback(
    (width: number, withCursor: boolean) => drawValidation(scene, width, withCursor),
    [scene],
  );
  const options: [string, string][] = [
    ["x", grid.isTriangle ? "across" : "λ"],
    ["y", grid.isTriangle ? "up" : "α"],
  ];
  if (typeof direction !== "string") options.push([direction.join(), "to a second point"]);
  const table = (columns: string[]) => () => tableOf(grid.view.columns, line, columns);
  return (
    <section>
      <h2>Along a line</h2>
      <p class="hint">
        The dashed line through the pinned model.
        {!grid.slice.isFlat && " Shift-click the map to end it anywhere."}
        {outputs.length < problem.outputs.length &&
          ` The paths are those of the ${String(outputs.length)} ${scene.picked.length > 0 ? "picked" : "leading"} of ${problem.outputs.length.toLocaleString("en")}; search or tick to see others.`}
      </p>
      {!grid.slice.isFlat && (
        <div class="controls">
          <Select
            label="Direction"
            options={options}
            value={String(direction)}
            onPick={(picked) => {
              choose({ line: picked });
            }}
          />
        </div>
      )}
      <div class="plots">
        <Figure
          scene={scene}
          title={problem.hasLoss ? "Coefficient paths" : "Paths"}
          draw={paths}
          table={table(outputs)}
        />
        {grid.has("cv_mean") && (
          <Figure
            scene={scene}
            title="CV curve"
            draw={validation}
            table={table(["cv_mean", "cv_se"])}
          />
        )}
      </div>
    </section>
  );
}
