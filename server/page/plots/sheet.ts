// A plot with its key, as one SVG. No name is ever cut: long ones wrap.
import { type Selection, create, interpolateViridis, range, symbol, type SymbolType } from "d3";
import type { Model } from "../data/model";
import { tickLabels } from "../data/numbers";
import { piecesOf } from "../data/words";

export const FONT_SIZE = 11;
export const INK = "#1c2128";
const FONT = "system-ui, sans-serif";
const LEADING = 1.35;
const MARGIN = 8;
const SWATCH = 20;
const XMLNS = "http://www.w3.org/2000/xmlns/";
const XLINK = "http://www.w3.org/1999/xlink";

export interface KeyEntry {
  text: string;
  /** A symbol, or else a stroke of a line. With neither colour, the text stands alone. */
  symbol?: SymbolType;
  fill?: string;
  stroke?: string;
  dashes?: string;
}

export interface Drawing {
  plot: Element;
  /** The values that the colour scheme passes at even steps. */
  colours?: { label: string; stops: number[] };
  key: KeyEntry[];
  /** The model at a pixel of the plot. */
  locate?: (x: number, y: number) => Model | undefined;
}

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

export function textWidth(text: string, size = FONT_SIZE): number {
  if (!ruler) return size * text.length;
  ruler.font = `${String(size)}px ${FONT}`;
  // A saved plot may be shown in a wider font.
  return 1.06 * ruler.measureText(text).width;
}

export function wrap(text: string, width: number, size = FONT_SIZE): string[] {
  const pieces = piecesOf(text).flatMap((piece) =>
    textWidth(piece, size) > width ? Array.from(piece) : [piece],
  );
  const lines: string[] = [];
  let line = "";
  for (const piece of pieces) {
    if (line && textWidth(line + piece, size) > width) {
      lines.push(line);
      line = "";
    }
    line += piece;
  }
  return [...lines, line];
}

/** Stacks its parts downward. */
class Sheet {
  readonly svg: Selection<SVGSVGElement, undefined, null, undefined> = create("svg");
  private top = 0;

  constructor(private readonly width: number) {
    this.svg.attr("font-family", FONT).attr("font-size", FONT_SIZE).attr("fill", INK);
    // Without this prefix, a heat map is blank once it is pasted into HTML.
    this.svg.node()?.setAttributeNS(XMLNS, "xmlns:xlink", XLINK);
    this.svg.append("rect").attr("width", "100%").attr("height", "100%").attr("fill", "white");
  }

  /** Returns the height taken. */
  private write(text: string, left: number, size = FONT_SIZE): number {
    const lines = wrap(text, this.width - left - MARGIN, size);
    const block = this.svg.append("text").attr("font-size", size);
    for (const [i, line] of lines.entries()) {
      const baseline = this.top + size * (1 + i * LEADING);
      block.append("tspan").attr("x", left).attr("y", baseline).text(line);
    }
    return lines.length * size * LEADING;
  }

  paragraph(text: string, size = FONT_SIZE): void {
    this.top += MARGIN / 2;
    this.top += this.write(text, MARGIN, size);
  }

  /** As a group, since programs differ on the size of a nested SVG. */
  plot(plot: Element): void {
    const group = this.svg.append("g").attr("transform", `translate(0,${String(this.top)})`);
    group.attr("text-anchor", "middle").attr("color", INK);
    group.node()?.append(...plot.querySelectorAll(":scope > :not(style)"));
    this.top += Number(plot.getAttribute("height"));
  }

  colourBar({ label, stops }: NonNullable<Drawing["colours"]>): void {
    const [steps, height] = [64, 9];
    this.paragraph(label);
    const all = tickLabels(stops);
    const inset = MARGIN + Math.max(...all.map((text) => textWidth(text))) / 2;
    const length = this.width - 2 * inset;
    const bar = this.svg.append("g").attr("aria-label", "colour bar");
    for (const i of range(steps)) {
      const step = bar.append("rect").attr("fill", interpolateViridis((i + 0.5) / steps));
      step.attr("x", inset + (length * i) / steps).attr("width", length / steps + 0.5);
      step.attr("y", this.top + 2).attr("height", height);
    }
    this.top += height + 6 + FONT_SIZE;
    const gap = length / (stops.length - 1);
    for (const [i, text] of all.entries()) {
      // Where they would touch, every second label is left out.
      if (i % 2 === 1 && gap < 2 * inset - MARGIN) continue;
      const tick = bar.append("text").attr("text-anchor", "middle");
      tick.attr("x", inset + i * gap).attr("y", this.top);
      tick.text(text);
    }
    this.top += MARGIN / 2;
  }

  key(entries: KeyEntry[]): void {
    let [left, height] = [MARGIN, MARGIN / 2];
    this.top += height;
    for (const { text, symbol: type, fill, stroke, dashes } of entries) {
      const indent = (fill ?? stroke) ? SWATCH : 0;
      const width = indent + textWidth(text) + 2 * MARGIN;
      if (left > MARGIN && left + width > this.width) {
        this.top += height;
        left = MARGIN;
      }
      if (indent > 0) {
        this.svg
          .append("path")
          .attr("transform", `translate(${String(left + 7)},${String(this.top + 7)})`)
          .attr("d", type ? symbol(type, 56)() : "M-7,0H8")
          .attr("fill", fill ?? "none")
          .attr("stroke", stroke ?? "none")
          .attr("stroke-width", type ? 1 : 2)
          .attr("stroke-dasharray", dashes ?? null);
      }
      height = this.write(text, left + indent);
      left += width;
    }
    this.top += height;
  }

  finish(): SVGSVGElement {
    const height = Math.ceil(this.top + MARGIN / 2);
    this.svg.attr("width", this.width).attr("height", height);
    return this.svg.attr("viewBox", [0, 0, this.width, height].join(" ")).node() as SVGSVGElement;
  }
}

/** Without a heading, the plot is at the sheet's origin. */
export function compose(
  { plot, colours, key }: Drawing,
  width: number,
  heading?: { title: string; context: string },
): SVGSVGElement {
  const sheet = new Sheet(width);
  if (heading) {
    sheet.svg.append("title").text(heading.title);
    sheet.paragraph(heading.title, 15);
    sheet.paragraph(heading.context);
  }
  sheet.plot(plot);
  if (colours) sheet.colourBar(colours);
  sheet.key(key);
  return sheet.finish();
}
