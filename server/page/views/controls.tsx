// Picks the slice, its axes and a place on it.
import { sum } from "d3";
import type { Grid } from "../data/grid";
import { Slice } from "../data/slice";
import { Report, type Source } from "../data/source";
import { lambdaName } from "../data/words";
import { type Choices, type Choose, MIDDLE, toggled } from "../state/address";
import type { Scene } from "../state/scene";
import { NumberField, Select } from "./fields";

interface Props {
  scene: Scene;
  grids: Grid[];
  source: Source;
  choices: Choices;
  choose: Choose;
}

function LambdaAlpha({ scene: { pin }, grids, source, choose }: Props) {
  const grid = grids.find(({ isTriangle }) => !isTriangle);
  if (!grid?.slice.holds(pin)) return null;
  const [lambda, alpha] = grid.lambdaAlpha(pin);
  const move = (toLambda: number, toAlpha: number) => {
    if (toAlpha > 1) return "α is from 0 to 1.";
    const weight = grid.slice.weightOfRatio(toLambda / grid.view.lambdaUnit, toAlpha);
    if (!weight.every(Number.isFinite)) return "Give a finite λ.";
    choose({ model: (source instanceof Report ? grid.nearest(weight)?.weight : weight)?.join() });
  };
  return (
    <>
      <NumberField
        label={lambdaName(grid)}
        name="lambda"
        value={lambda}
        onEnter={(typed) => move(typed, alpha)}
      />
      {!grid.slice.isFlat && (
        <NumberField
          label="α"
          name="alpha"
          value={alpha}
          onEnter={(typed) => move(lambda, typed)}
        />
      )}
    </>
  );
}

/** Any face, and any weights for the rest. The slice passes through the pinned model. */
function AnySlice({ scene: { grid, pin }, choose }: Props) {
  const { face, objectives, rest } = grid.view;
  const fix = (m: number, weight: number) => {
    const fixed = rest.with(m, weight);
    if (sum(fixed) >= 1) return "The fixed weights must sum to less than 1.";
    const slice = new Slice(grid.slice.face, fixed);
    choose({ model: slice.weightOf(grid.slice.sharesOf(pin)).join() });
  };
  return (
    <div class="controls">
      {face.map((name, corner) => (
        <Select
          key={corner}
          label={`Corner ${String(corner + 1)}`}
          options={objectives
            .filter((each) => each === name || !face.includes(each))
            .map((each) => [each, each])}
          value={name}
          onPick={(picked) => {
            choose({ face: face.with(corner, picked) });
          }}
        />
      ))}
      {objectives.map(
        (name, m) =>
          !face.includes(name) && (
            <NumberField
              key={name}
              label={`Weight of ${name}`}
              name={`w.${name}`}
              value={rest[m] ?? 0}
              onEnter={(typed) => fix(m, typed)}
            />
          ),
      )}
    </div>
  );
}

function HeldSlice({ scene: { grid, selected }, choose, slices }: Props & { slices: Slice[] }) {
  const held = slices.map((slice) => {
    const face = slice.face.map((m) => grid.view.objectives[m] ?? "");
    const rule = selected.find(({ weight }) => slice.holds(weight))?.rule;
    const text = face.join(", ") + (sum(slice.rest) > 0 ? `, through ${rule ?? ""}` : " alone");
    return { id: JSON.stringify(slice), text, choices: { face, model: rule ?? MIDDLE } };
  });
  return (
    <div class="controls">
      <Select
        label="Face"
        options={held.map(({ id, text }) => [id, text])}
        value={JSON.stringify(grid.slice)}
        onPick={(picked) => {
          choose(held.find(({ id }) => id === picked)?.choices ?? {});
        }}
      />
    </div>
  );
}

export function Controls(props: Props) {
  const { scene, grids, source, choices, choose } = props;
  const { grid } = scene;
  const overlays = [
    grid.samplePlaces.length > 0 && "samples",
    grid.mesh.length > 0 && !grid.slice.isFlat && "mesh",
  ].filter((name) => name !== false);
  return (
    <>
      <div class="controls">
        <LambdaAlpha {...props} />
        {grids.length > 1 && (
          <Select
            label="Axes"
            options={[
              ["", grid.slice.isFlat ? "λ" : "λ and α"],
              ["weights", "weights"],
            ]}
            value={grid.isTriangle ? "weights" : ""}
            onPick={(axes) => {
              choose({ axes });
            }}
          />
        )}
        {overlays.map((name) => (
          <label key={name}>
            <input
              type="checkbox"
              name={name}
              checked={choices.overlay.includes(name)}
              onChange={() => {
                choose({ overlay: toggled(choices.overlay, name) });
              }}
            />
            Show the {name}
          </label>
        ))}
      </div>
      {grid.view.objectives.length > 3 &&
        (source instanceof Report ? (
          <HeldSlice {...props} slices={source.slices} />
        ) : (
          <AnySlice {...props} />
        ))}
    </>
  );
}
