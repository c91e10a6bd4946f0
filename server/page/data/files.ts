// Files that the page saves.
import type { Model } from "./model";

export type Table = [string[], ...number[][]];

/** Long enough for a browser to have read the file. */
const KEPT_MILLIS = 10000;

export function download(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const file = name.replace(/[^\p{L}\p{N}_.-]+/gu, "-");
  Object.assign(document.createElement("a"), { href, download: file }).click();
  setTimeout(() => {
    URL.revokeObjectURL(href);
  }, KEPT_MILLIS);
}

export function downloadCsv(name: string, [header, ...rows]: Table): void {
  // Each name is one of the page's own or has a prefix, so none begins like a formula.
  const quoted = header.map((text) => `"${text.replaceAll('"', '""')}"`);
  const lines = rows.map((row) =>
    row.map((value) => (Number.isNaN(value) ? "" : String(value))).join(),
  );
  download(`${name}.csv`, "text/csv", [quoted.join(), ...lines, ""].join("\n"));
}

/** These columns of a view's models, between where each is and how far it can be trusted. */
export function tableOf(all: string[], models: Model[], columns: string[]): Table {
  const places = all.filter((name) => /^(w\.|lambda$|alpha$)/.test(name));
  const trust = all.filter((name) => ["error", "exact", "far"].includes(name));
  const names = [...new Set([...places, ...columns, ...trust])];
  return [names, ...models.map((model) => names.map((name) => model.read(name)))];
}
