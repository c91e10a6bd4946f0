// Three columns as a surface of dots, which dragging turns.
import * as Plot from "@observablehq/plot";
import { Figure, choice, clip, shortNumber } from "./dom";
import { type Grid, type Point, titleOf } from "./grid";
import { colourScale } from "./heatmap";

type Triple = [number, number, number];

const MOST_DOTS = 1300;

interface Camera {
  turn: number;
  tilt: number;
}

/** From the cube of side 1 around the origin to right, up and depth. */
function project([x, y, z]: Triple, { turn, tilt }: Camera): Triple {
  const depth = x * Math.sin(turn) + y * Math.cos(turn);
  return [
    x * Math.cos(turn) - y * Math.sin(turn),
    z * Math.cos(tilt) + depth * Math.sin(tilt),
    depth * Math.cos(tilt) - z * Math.sin(tilt),
  ];
}

function draw(
  grid: Grid,
  columns: string[],
  colour: string,
  pinned: Point,
  camera: Camera,
  width: number,
): Element {
  const stride = Math.ceil(Math.sqrt(grid.points.length / MOST_DOTS));
  const dots = grid.points.filter(
    ({ x, y }) => grid.x.nearest(x) % stride === 0 && grid.y.nearest(y) % stride === 0,
  );
  const axes = columns.map((column) => {
    const read = grid.reader(column);
    const values = dots.map(read);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const label = `${clip(titleOf(column), 18)}\n${shortNumber(Number(least.toPrecision(3)))} to ${shortNumber(Number(most.toPrecision(3)))}`;
    return { label, scale: (point: Point) => (read(point) - least) / (most - least || 1) - 0.5 };
  });
  const place = (point: Point) => project(axes.map(({ scale }) => scale(point)) as Triple, camera);
  const tip = (axis: number, length: number) =>
    project([0, 1, 2].map((i) => (i === axis ? length : 0) - 0.5) as Triple, camera);
  const shade = grid.reader(colour);
  const shown = dots
    .map((point) => [...place(point), shade(point)])
    .sort((a, b) => (b[2] ?? 0) - (a[2] ?? 0));
  return Plot.plot({
    width,
    height: Math.min(width, 420),
    margin: 24,
    x: { domain: [-1.1, 1.1], axis: null },
    y: { domain: [-0.95, 0.95], axis: null },
    color: colourScale(colour, grid.points.map(shade)),
    marks: [
      axes.map((_, axis) =>
        Plot.line([tip(axis, 0), tip(axis, 1)], { stroke: "#6b7078", markerEnd: "arrow" }),
      ),
      Plot.dot(shown, { fill: (dot: number[]) => dot[3], r: 2.2 }),
      Plot.dot([place(pinned)], { r: 8, stroke: "#ff5da2", strokeWidth: 2 }),
      axes.map(({ label }, axis) =>
        Plot.text([tip(axis, 1.2)], {
          text: () => label,
          stroke: "white",
          fill: "black",
          fontSize: 11,
        }),
      ),
    ],
  });
}

/** The first three of `candidates` are shown, until others are picked. */
export function cloudFigure(
  title: string,
  grid: Grid,
  candidates: string[],
  colour: string,
  pinned: () => Point,
): Figure {
  // Weights stand in where there are fewer than three.
  const options =
    candidates.length >= 3
      ? candidates
      : [...candidates, ...grid.view.face.map((name) => `w.${name}`)];
  const columns = options.slice(0, 3);
  const camera = { turn: 0.55, tilt: 0.4 };
  const pickers = columns.map(
    (column, axis) =>
      options.length > 3 &&
      choice("xyz".charAt(axis), options, column, (picked) => {
        columns[axis] = picked;
        figure.redraw();
      }),
  );
  const figure = new Figure(
    title,
    (width) => draw(grid, columns, colour, pinned(), camera, width),
    () => grid.table(grid.points, [...columns, colour]),
    ...pickers,
  );
  figure.frame.classList.add("turnable");
  figure.frame.onpointerdown = (event) => {
    figure.frame.setPointerCapture(event.pointerId);
  };
  figure.frame.onpointermove = (event) => {
    if (event.buttons === 0) return;
    camera.turn += event.movementX / 120;
    camera.tilt += event.movementY / 120;
    figure.redraw();
  };
  return figure;
}
