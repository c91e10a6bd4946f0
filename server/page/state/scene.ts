// What is on show, worked out from the reader's choices and the session's map.
import { range, sum } from "d3";
import { useMemo, useRef } from "preact/hooks";
import type { Direction, Grid } from "../data/grid";
import type { Model } from "../data/model";
import { type Problem, matcher } from "../data/problem";
import { Server, type Source } from "../data/source";
import { type Choices, MIDDLE, parseNumbers } from "./address";
import { useLoaded } from "./loading";

/** As many curves as a plot can tell apart. */
export const MOST_PICKED = 12;

/** A session, as far as its map goes. */
export interface Subject {
  problem: Problem;
  source: Source;
  selected: Model[];
  /** Changes with the map. Null while there is none. */
  version: string | null;
}

/** What the plots share. */
export interface Scene {
  problem: Problem;
  selected: Model[];
  grid: Grid;
  /** The pinned model's weight, which is on the grid's slice. */
  pin: number[];
  direction: Direction;
  line: Model[];
  /** The outputs that were ticked or searched for. */
  picked: string[];
}

function parseWeight(text: string, { objectives }: Problem): number[] | undefined {
  const weight = parseNumbers(text, objectives.length);
  return weight?.every((entry) => entry >= 0) && Math.abs(sum(weight) - 1) <= 1e-6
    ? weight
    : undefined;
}

function parseFace(names: string[], { objectives }: Problem): number[] {
  const all = range(objectives.length);
  const face = all.filter((m) => names.includes(objectives[m] ?? ""));
  return face.length === 3 ? face : all.slice(0, 3);
}

/** Matches come in the order of the first selected model, which does not move with the pin. */
function pick({ problem, selected }: Subject, { keep, search }: Choices): string[] {
  const ranked = selected[0]
    ? problem.outputsOf(selected[0]).map(({ column }) => column)
    : problem.outputs;
  const matches = matcher(search);
  const found = search.trim() ? ranked.filter((column) => matches(problem.nameOf(column))) : [];
  return [...new Set([...keep.filter((column) => problem.isOutput(column)), ...found])];
}

export interface Shown {
  /** One for each plane of the scene's slice. */
  grids: Grid[];
  scene?: Scene;
  /** Whether the scene has caught up with the choices. */
  isCurrent: boolean;
  /** The pinned model's weight, and the model itself if a rule selected it. */
  weight?: number[];
  ruled?: Model;
  error?: Error;
}

export function useScene(subject: Subject, choices: Choices): Shown {
  const { problem, source, selected, version } = subject;
  const typed = parseWeight(choices.model, problem);
  const named =
    typed || choices.model === MIDDLE
      ? undefined
      : (selected.find(({ rule }) => rule === choices.model) ?? selected[0]);
  const wanted = typed ?? named?.weight;
  const slice = source.sliceFor(parseFace(choices.face, problem), wanted);
  const wishes = useMemo(() => pick(subject, choices), [selected, choices.keep, choices.search]);
  const outputs = wishes.slice(0, MOST_PICKED);

  const server = source instanceof Server ? source : undefined;
  const key = JSON.stringify([version, slice, server && outputs]);
  const loaded = useLoaded(version && key, (signal) => source.grids(slice, outputs, signal));
  const grids = loaded.value ?? [];
  const grid = grids.find((each) => each.isTriangle === (choices.axes === "weights")) ?? grids[0];
  const isHeld = wanted !== undefined && slice.holds(wanted);
  const weight = isHeld ? wanted : grids[0]?.middle?.weight;

  // A pin between the grid's lines gets lines of its own.
  const isBetween = server && loaded.isCurrent && isHeld && !named && !grid?.find(wanted);
  const crossed = useLoaded(isBetween ? key + wanted.join() : null, async (signal) =>
    server?.view(slice, outputs, wanted ?? [], signal),
  );
  const cross = crossed.isCurrent ? crossed.value : undefined;

  // Until a slice arrives, the last one stays up with the pin that it had.
  const last = useRef<Scene>(undefined);
  last.current = useMemo(() => {
    if (!grid || !weight || !grid.slice.holds(weight)) return last.current;
    const end = parseWeight(choices.line, problem);
    const axis = choices.line === "y" && !grid.slice.isFlat ? "y" : "x";
    const direction = end && grid.slice.holds(end) ? end : axis;
    // A new map may have led to other columns since the grid came.
    const fits = cross?.columns.join() === grid.view.columns.join();
    const plane = fits ? cross.planes.find(({ kind }) => kind === grid.plane.kind) : undefined;
    const line = grid.line(weight, direction, plane);
    const picked = wishes.filter((column) => grid.has(column)).slice(0, MOST_PICKED);
    return { problem, selected, grid, pin: weight, direction, line, picked };
  }, [selected, grid, weight?.join(), choices.line, cross, wishes]);

  return {
    grids,
    scene: last.current,
    isCurrent: loaded.isCurrent && (!isBetween || crossed.isCurrent),
    weight,
    ruled: isHeld ? named : undefined,
    error: loaded.error ?? crossed.error,
  };
}
