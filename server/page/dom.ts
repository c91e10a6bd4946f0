// Elements, numbers and files. Text only ever enters the page as text.

type Child = Node | string | false;

export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child !== false));
  return made;
}

export function button(label: string, onclick: () => unknown): HTMLButtonElement {
  return element("button", { type: "button", onclick }, label);
}

export function choice(
  label: string,
  options: string[],
  chosen: string,
  pick: (option: string) => void,
): HTMLElement {
  const select = element(
    "select",
    { name: label },
    ...options.map((option) => new Option(option, option)),
  );
  select.value = chosen;
  select.onchange = () => {
    pick(select.value);
  };
  return element("label", {}, label, select);
}

export function shortNumber(value: number): string {
  if (Number.isNaN(value)) return "–";
  if (!Number.isFinite(value)) return "unknown";
  const size = Math.abs(value);
  return size !== 0 && (size < 1e-4 || size >= 1e7)
    ? value.toExponential(3)
    : String(Number(value.toPrecision(5)));
}

export function percent(value = NaN): string {
  return Number.isFinite(value) ? `${String(Number((100 * value).toPrecision(2)))}%` : "unknown";
}

/** Cuts a name that would not fit on a plot. */
export function clip(name: string, most = 22): string {
  return name.length > most ? `${name.slice(0, most - 1)}…` : name;
}

export type Table = [string[], ...number[][]];

function download(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", { href, download: name.replace(/[^\w.-]+/g, "-") }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, 10000);
}

export function downloadCsv(name: string, [header, ...rows]: Table): void {
  // A spreadsheet would run text that begins like a formula.
  const quoted = header.map(
    (text) => `"${text.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`,
  );
  const lines = rows.map((row) =>
    row.map((value) => (Number.isNaN(value) ? "" : String(value))).join(),
  );
  download(`${name}.csv`, "text/csv", [quoted.join(), ...lines, ""].join("\n"));
}

/** A titled plot that can be downloaded. `draw` gets the width that it has. */
export class Figure {
  readonly root: HTMLElement;
  readonly frame = element("div", { className: "plot" });

  constructor(
    title: string,
    private readonly draw: (width: number) => Element,
    table: () => Table,
    ...controls: Child[]
  ) {
    const saveSvg = () => {
      download(
        `${title}.svg`,
        "image/svg+xml",
        new XMLSerializer().serializeToString(this.frame.children[0] ?? this.frame),
      );
    };
    const saveCsv = () => {
      downloadCsv(title, table());
    };
    const caption = element(
      "figcaption",
      {},
      element("h3", {}, title),
      button("SVG", saveSvg),
      button("CSV", saveCsv),
    );
    this.root = element(
      "figure",
      {},
      caption,
      element("div", { className: "controls" }, ...controls),
      this.frame,
    );
    let width = 0;
    new ResizeObserver(() => {
      if (width !== (width = this.frame.clientWidth)) this.redraw();
    }).observe(this.frame);
  }

  redraw(): void {
    if (this.frame.clientWidth > 0) this.frame.replaceChildren(this.draw(this.frame.clientWidth));
  }
}
