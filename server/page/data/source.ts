// Where views and models come from: a server, or the report that the page is.
import { Grid, sliceOf } from "./grid";
import type { Answer, Session, View } from "./messages";
import type { Model } from "./model";
import type { Problem } from "./problem";
import { call } from "./server";
import { Slice } from "./slice";

export interface Source {
  /** The slice that holds `weight`, on this face if it can; without a weight, the face itself. */
  sliceFor(face: number[], weight?: number[]): Slice;
  /** A grid for each plane of a slice, with these outputs too where they can be had. */
  grids(slice: Slice, outputs: string[], signal: AbortSignal): Promise<Grid[]>;
  /** The map's model at a weight on the slice of `grids`. */
  model(weight: number[], grids: Grid[], signal: AbortSignal): Promise<Model | undefined>;
}

const gridsOf = (view: View) => view.planes.map((plane) => new Grid(view, plane));

export class Server implements Source {
  /** Pinned, so that no answer comes from a later session of the same name. */
  private readonly session: string;

  constructor(
    { name, uid }: Session,
    private readonly problem: Problem,
  ) {
    this.session = `${name}@${uid}`;
  }

  sliceFor(face: number[], weight?: number[]): Slice {
    const zeros = this.problem.objectives.map(() => 0);
    return Slice.through(face, weight ?? zeros) ?? new Slice(face, zeros);
  }

  async grids(slice: Slice, outputs: string[], signal: AbortSignal): Promise<Grid[]> {
    return gridsOf(await this.view(slice, outputs, [], signal));
  }

  view(slice: Slice, outputs: string[], through: number[], signal: AbortSignal): Promise<View> {
    const request = {
      session: this.session,
      face: slice.face.map((m) => this.problem.objectives[m]),
      rest: slice.rest,
      outputs: outputs.map((column) => this.problem.nameOf(column)),
      through,
    };
    return call<View>("GetView", request, signal);
  }

  model(weight: number[], _grids: Grid[], signal: AbortSignal): Promise<Model> {
    return this.query(weight, false, signal);
  }

  async query(weight: number[], exact: boolean, signal: AbortSignal): Promise<Model> {
    const request = { session: this.session, weight, exact };
    const { answer } = await call<{ answer: Answer }>("Query", request, signal);
    return this.problem.modelOf(answer);
  }
}

export class Report implements Source {
  readonly slices: Slice[];

  constructor(private readonly views: View[]) {
    this.slices = views.map(sliceOf);
  }

  sliceFor(face: number[], weight?: number[]): Slice {
    const onFace = this.slices.filter((slice) => slice.face.join() === face.join());
    const candidates = [...onFace, ...this.slices];
    const slice = candidates.find((each) => weight && each.holds(weight)) ?? candidates[0];
    if (!slice) throw new Error("The report has no view.");
    return slice;
  }

  grids(slice: Slice): Promise<Grid[]> {
    return Promise.resolve(this.views.filter((_, i) => this.slices[i] === slice).flatMap(gridsOf));
  }

  model(weight: number[], grids: Grid[]): Promise<Model | undefined> {
    const found = grids.map((grid) => grid.find(weight)).find(Boolean);
    return Promise.resolve(found ?? grids[0]?.nearest(weight));
  }
}
