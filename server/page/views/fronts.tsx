// The Pareto front and the solution set.
import { useCallback, useRef, useState } from "preact/hooks";
import { tableOf } from "../data/files";
import type { Model } from "../data/model";
import { titleOf } from "../data/words";
import type { Camera } from "../plots/box";
import { drawScatter } from "../plots/scatter";
import { parseNumbers } from "../state/address";
import { Select } from "./fields";
import { Figure } from "./figure";
import { type PlotProps, shownOutputs } from "./maps";

const FIRST_CAMERA: Camera = [0.6, 0.45];
const PIXELS_PER_RADIAN = 120;
/** A pointer that moves fewer pixels is clicking. */
const LEAST_DRAG = 4;

interface Props extends PlotProps {
  pinned?: Model;
}

interface CloudProps extends Props {
  title: string;
  kind: "set" | "front";
  candidates: string[];
}

function Cloud({ scene, choices, choose, pointing, pinned, title, kind, candidates }: CloudProps) {
  const { grid } = scene;
  const weights = grid.view.face.map((name) => `w.${name}`);
  const options = candidates.length > 1 ? candidates : [...candidates, ...weights.slice(1)];
  const chosen = choices[kind];
  const isUsable = [2, 3].includes(chosen.length) && chosen.every((each) => options.includes(each));
  const columns = isUsable ? chosen : options.slice(0, grid.slice.isFlat ? 2 : 3);
  const colour = grid.has("cv_mean") ? "cv_mean" : (weights.at(-1) ?? "");

  const drag = useRef<{ x: number; y: number; isTurning: boolean }>(undefined);
  const [turned, setTurned] = useState<Camera>();
  const kept = (parseNumbers(choices[`${kind}Camera`], 2) as Camera | undefined) ?? FIRST_CAMERA;
  const camera = turned ?? kept;
  const turning = {
    class: "turnable",
    onPointerDown: ({ clientX, clientY }: PointerEvent) => {
      drag.current = { x: clientX, y: clientY, isTurning: false };
    },
    onPointerMove: (event: PointerEvent) => {
      if (!drag.current) return;
      const [dx, dy] = [event.clientX - drag.current.x, event.clientY - drag.current.y];
      drag.current.isTurning ||= event.buttons !== 0 && Math.hypot(dx, dy) >= LEAST_DRAG;
      if (!drag.current.isTurning) return;
      // This also keeps the click that ends a drag from the plot.
      (event.currentTarget as Element).setPointerCapture(event.pointerId);
      setTurned([kept[0] + dx / PIXELS_PER_RADIAN, kept[1] + dy / PIXELS_PER_RADIAN]);
    },
    onPointerUp: () => {
      if (turned) choose({ [`${kind}Camera`]: turned.map((angle) => angle.toFixed(3)).join() });
      turning.onPointerCancel();
    },
    onPointerCancel: () => {
      drag.current = undefined;
      setTurned(undefined);
    },
  };

  const draw = useCallback(
    (width: number, withCursor: boolean) =>
      drawScatter(scene, { columns, colour, camera }, width, withCursor ? pinned : undefined),
    [scene, JSON.stringify([columns, camera]), pinned],
  );
  const named = options.map((column): [string, string] => [column, titleOf(column)]);
  return (
    <Figure
      {...{ title, scene, draw, pointing }}
      table={() => tableOf(grid.view.columns, grid.models, [...columns, colour])}
      frame={columns.length === 3 ? turning : { class: "flat" }}
    >
      {options.length > 2 && (
        <div class="controls">
          {["x", "y", "z"].map((axis, i) => (
            <Select
              key={axis}
              label={axis}
              options={axis === "z" ? [["", "none"], ...named] : named}
              value={columns[i] ?? ""}
              onPick={(picked) => {
                choose({ [kind]: columns.toSpliced(i, 1, picked).filter(Boolean) });
              }}
            />
          ))}
        </div>
      )}
    </Figure>
  );
}

export function Fronts(props: Props) {
  const { problem, grid } = props.scene;
  const { face, objectives, leading } = grid.view;
  const front = [...new Set([...face, ...objectives])]
    .map((name) => `objective.${name}`)
    .filter((column) => grid.has(column));
  const outputs = [...new Set([...shownOutputs(props.scene), ...leading])];
  // Pairs without objectives are most often the points of a front themselves.
  const title = front.length > 0 || problem.hasLoss ? "Solution set" : "Fitted front";
  return (
    <section>
      <h2>Trade-offs</h2>
      <p class="hint">Point to read a model, and click to pin it. Drag a 3-D plot to turn it.</p>
      <div class="plots">
        {front.length > 0 && (
          <Cloud {...props} title="Pareto front" kind="front" candidates={front} />
        )}
        <Cloud {...props} title={title} kind="set" candidates={outputs} />
      </div>
    </section>
  );
}
