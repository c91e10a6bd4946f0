// A session's models: the choice of one, what is in it, and the plots around it.
import { useState } from "preact/hooks";
import type { Model } from "../data/model";
import { Slice, isSameWeight } from "../data/slice";
import { Server } from "../data/source";
import type { Choices, Choose } from "../state/address";
import { useLoaded } from "../state/loading";
import { type Subject, useScene } from "../state/scene";
import { Controls } from "./controls";
import type { Pointing } from "./figure";
import { Fronts } from "./fronts";
import { Lines } from "./lines";
import { HeatMaps } from "./maps";
import { Outputs } from "./outputs";
import { Figures } from "./panel";
import { Saving } from "./saving";
import { Selection } from "./selection";

interface Props {
  subject: Subject;
  choices: Choices;
  choose: Choose;
  workerHint?: string;
  /** Whether the page has said already that the server is out of reach. */
  isCutOff: boolean;
}

export function Explorer({ subject, choices, choose, workerHint, isCutOff }: Props) {
  const { problem, source, selected, version } = subject;
  const { grids, scene, weight, ruled, isCurrent, error } = useScene(subject, choices);
  const useModel = (wanted?: number[]) =>
    useLoaded(
      wanted && version && scene?.grid.slice.holds(wanted) ? `${version} ${wanted.join()}` : null,
      (signal) => source.model(wanted ?? [], grids, signal),
    );

  // An exact solve belongs to its weight, and so never moves the pin.
  const [solved, setSolved] = useState<Model>();
  const known =
    ruled ?? (solved && weight && isSameWeight(solved.weight, weight) ? solved : undefined);
  const read = useModel(known ? undefined : weight);
  const pinned = known ?? (read.isCurrent ? read.value : undefined);

  const [pointed, setPointed] = useState<Model>();
  const glimpse = useModel(pointed?.rule ? undefined : pointed?.weight);
  const hovered = pointed?.rule ? pointed : glimpse.isCurrent && glimpse.value;

  // The last model stays up until the next has come, under its own heading.
  const [shown, setShown] = useState<{ model: Model; heading: string }>();
  const next = pointed ? hovered : pinned;
  const title = pointed ? "Under the pointer" : "The pinned model";
  const heading = next && next.rule ? `The ${next.rule} model` : title;
  if (next && (next !== shown?.model || heading !== shown.heading))
    setShown({ model: next, heading });

  const pin = ({ rule, weight: picked }: Model) => {
    const isOnFace = scene && Slice.through(scene.grid.slice.face, picked);
    choose({ model: rule ?? picked.join(), ...(!isOnFace && { face: [] }) });
    setPointed(undefined);
  };
  const pointing: Pointing = {
    hover: setPointed,
    click: (model, { shiftKey }) => {
      if (shiftKey) choose({ line: model.weight.join() });
      else pin(model);
    },
  };
  const trouble = error ?? read.error;
  const plotted = scene && { scene, choices, choose, pointing };
  return (
    <div class="explorer">
      <Selection {...{ problem, selected }} pinned={ruled} onPick={pin} />
      {shown && (
        <aside aria-busy={next !== shown.model}>
          <h2>{shown.heading}</h2>
          <Figures
            problem={problem}
            model={shown.model}
            grid={grids.find(({ isTriangle }) => !isTriangle)}
          />
          <Saving {...{ problem, source, workerHint }} model={pinned} onSolved={setSolved} />
          <Outputs
            {...{ problem, choices, choose }}
            model={shown.model}
            isPlotted={(column) => source instanceof Server || Boolean(scene?.grid.has(column))}
          />
        </aside>
      )}
      {trouble && !isCutOff && (
        <p class="trouble" role="alert">
          {trouble.message}
        </p>
      )}
      {plotted && (
        <div class="scene" aria-busy={!isCurrent}>
          {!problem.hasLoss && <Fronts {...plotted} pinned={pinned} />}
          <section>
            <h2>The map</h2>
            <p class="hint">
              Point to read a model. Click, or use the arrow keys, to pin it.
              {!(source instanceof Server) &&
                problem.hasLoss &&
                " A typed place goes to the nearest that this report holds."}
            </p>
            <Controls {...{ grids, source, choices, choose }} scene={plotted.scene} />
            <HeatMaps {...plotted} />
          </section>
          <Lines {...plotted} />
          {problem.hasLoss && <Fronts {...plotted} pinned={pinned} />}
        </div>
      )}
    </div>
  );
}
