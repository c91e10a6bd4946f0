// A titled plot that can be pointed at and saved.
import type { ComponentChildren, HTMLAttributes } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type Table, download, downloadCsv } from "../data/files";
import type { Model } from "../data/model";
import { restName, subjectOf } from "../data/words";
import { type Drawing, compose } from "../plots/sheet";
import type { Scene } from "../state/scene";

/** A saved plot is the same from any screen. */
const SAVED_WIDTH = 640;

export interface Pointing {
  hover: (model?: Model) => void;
  click: (model: Model, event: MouseEvent) => void;
}

interface Props {
  title: string;
  scene: Scene;
  /** The plot is drawn again whenever this is another function. */
  draw: (width: number, withCursor: boolean) => Drawing;
  table: () => Table;
  pointing?: Pointing;
  frame?: HTMLAttributes<HTMLDivElement>;
  children?: ComponentChildren;
}

/** Plots out of sight wait, so as not to hold up those in sight. Returns what calls it off. */
function afterPaint(work: () => void): () => void {
  let timer: number | undefined;
  const frame = requestAnimationFrame(() => {
    timer = setTimeout(work);
  });
  return () => {
    cancelAnimationFrame(frame);
    clearTimeout(timer);
  };
}

export function Figure({ title, scene, draw, table, pointing, frame, children }: Props) {
  const holder = useRef<HTMLDivElement>(null);
  const drawn = useRef<Drawing>(undefined);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      setWidth(holder.current?.clientWidth ?? 0);
    });
    if (holder.current) observer.observe(holder.current);
    return () => {
      observer.disconnect();
    };
  }, []);
  useLayoutEffect(() => {
    const element = holder.current;
    if (!element || width === 0) return;
    const show = () => {
      drawn.current = draw(width, true);
      element.replaceChildren(compose(drawn.current, width));
      element.ariaBusy = "false";
    };
    const { top, bottom } = element.getBoundingClientRect();
    if (bottom > 0 && top < innerHeight) {
      show();
      return;
    }
    element.ariaBusy = "true";
    return afterPaint(show);
  }, [draw, width]);

  const locate = ({ clientX, clientY }: MouseEvent) => {
    const { left = 0, top = 0 } = holder.current?.getBoundingClientRect() ?? {};
    return drawn.current?.locate?.(clientX - left, clientY - top);
  };
  const file = `${scene.problem.title} ${title}`;
  const saveSvg = () => {
    const context = [scene.problem.title, subjectOf(scene.problem), restName(scene.grid)];
    const heading = { title, context: context.filter(Boolean).join(" · ") };
    const svg = compose(draw(SAVED_WIDTH, false), SAVED_WIDTH, heading);
    download(`${file}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(svg));
  };
  return (
    <figure>
      <figcaption>
        <h3>{title}</h3>
        <button onClick={saveSvg}>SVG</button>
        <button
          onClick={() => {
            downloadCsv(file, table());
          }}
        >
          CSV
        </button>
      </figcaption>
      {children}
      <div {...frame}>
        <div
          class="plot"
          ref={holder}
          // A finger that moves is scrolling.
          onPointerMove={(event) => {
            const isPointing = event.pointerType !== "touch" && event.buttons === 0;
            pointing?.hover(isPointing ? locate(event) : undefined);
          }}
          onPointerLeave={() => pointing?.hover()}
          onClick={(event) => {
            const model = locate(event);
            if (model) pointing?.click(model, event);
          }}
        />
      </div>
    </figure>
  );
}
