// A box with three ruled edges, seen by a camera.
import * as Plot from "@observablehq/plot";
import { greatest, range } from "d3";
import type { Place } from "../data/slice";
import { GREY } from "./marks";
import { type Scale, widestTick } from "./scales";
import { FONT_SIZE, INK, type KeyEntry, textWidth } from "./sheet";

export type Camera = [turn: number, tilt: number];

/** In pixels. A longer name goes in the key. */
const LONGEST_NAME = 90;
const TICK = 5;

/** From the cube of side 1 around the origin to right, up and depth. */
function project([x = 0, y = 0, z = 0]: number[], [turn, tilt]: Camera): [number, number, number] {
  const depth = x * Math.sin(turn) + y * Math.cos(turn);
  return [
    x * Math.cos(turn) - y * Math.sin(turn),
    z * Math.cos(tilt) + depth * Math.sin(tilt),
    depth * Math.cos(tilt) - z * Math.sin(tilt),
  ];
}

export class Box {
  readonly options: Plot.PlotOptions;
  /** The length of an edge, in pixels, which are also the plot's units. */
  private readonly side: number;

  constructor(
    private readonly axes: (Scale & { label: string })[],
    private readonly camera: Camera,
    width: number,
  ) {
    const margin = 3 * FONT_SIZE + Math.max(...axes.map(widestTick));
    this.side = Math.max(width / 4, Math.min(240, (width - 2 * margin) / Math.SQRT2));
    const height = Math.round(Math.sqrt(3) * this.side) + 5 * FONT_SIZE;
    const centred = (size: number) => ({ domain: [-size / 2, size / 2], axis: null });
    this.options = { width, height, margin: 0, x: centred(width), y: centred(height) };
  }

  /** Where a value for each axis appears, and how far back. */
  place(values: number[]): [number, number, number] {
    const [x, y, depth] = project(
      values.map((value, axis) => this.share(axis, value)),
      this.camera,
    );
    return [x * this.side, y * this.side, depth];
  }

  marks(): Plot.Markish {
    return this.axes.map((_, axis) => {
      const edges = range(4).map((corner) => (share: number) => {
        const point = [(corner % 2) - 0.5, Math.floor(corner / 2) - 0.5].toSpliced(axis, 0, share);
        const [x, y] = project(point, this.camera);
        return [x * this.side, y * this.side] satisfies Place;
      });
      // The ruled edges are on the outline: the upright one at the left, and the others below.
      const ruled = greatest(edges, (edge) => {
        const [x, y] = this.outward(edge);
        return Math.hypot(x, y) - 1e-3 * (axis === 2 ? x : y);
      });
      return [
        edges.map((edge) =>
          Plot.line([edge(-0.5), edge(0.5)], {
            stroke: edge === ruled ? INK : GREY,
            strokeWidth: edge === ruled ? 1 : 0.3,
          }),
        ),
        ruled && this.ruler(axis, ruled),
      ];
    });
  }

  key(): KeyEntry[] {
    return this.axes.flatMap(({ label }, axis) =>
      this.nameOf(axis) === label ? [] : [{ text: `${this.nameOf(axis)}: ${label}` }],
    );
  }

  private nameOf(axis: number): string {
    const label = this.axes[axis]?.label ?? "";
    return textWidth(label) > LONGEST_NAME ? "xyz".charAt(axis) : label;
  }

  private share(axis: number, value: number): number {
    const [least, most] = this.axes[axis]?.domain ?? [NaN, NaN];
    return (value - least) / (most - least) - 0.5;
  }

  /** From the centre to an edge's line, at a right angle. */
  private outward(edge: (share: number) => Place): Place {
    const [[x, y], [endX, endY]] = [edge(0), edge(1)];
    const [dx, dy] = [endX - x, endY - y];
    const along = (x * dx + y * dy) / (dx * dx + dy * dy) || 0;
    return [x - along * dx, y - along * dy];
  }

  private ruler(axis: number, edge: (share: number) => Place): Plot.Markish {
    const scale = this.axes[axis];
    if (!scale) return null;
    const out = this.outward(edge);
    const [right, up] = out.map((part) => part / Math.hypot(...out)) as Place;
    const beside = (share: number, distance: number): Place => {
      const [x, y] = edge(share);
      return [x + right * distance, y + up * distance];
    };
    // How far a label of this width reaches from its middle, in the outward direction.
    const reach = (width: number) => (Math.abs(right) * width + Math.abs(up) * FONT_SIZE) / 2;
    const ticks = scale.ticks.map((tick) => {
      const [share, text] = [this.share(axis, tick), scale.tickFormat(tick)];
      return [
        Plot.line([edge(share), beside(share, TICK)], { strokeWidth: 1 }),
        Plot.text([beside(share, 2 * TICK + reach(textWidth(text)))], {
          text: [text],
          ariaDescription: "tick",
        }),
      ];
    });
    const distance = 3 * TICK + 2 * reach(widestTick(scale)) + FONT_SIZE / 2;
    const name = Plot.text([beside(0, distance)], {
      text: [this.nameOf(axis)],
      rotate: (Math.atan(right / up) * 180) / Math.PI,
      fontWeight: 600,
    });
    return [ticks, name];
  }
}
