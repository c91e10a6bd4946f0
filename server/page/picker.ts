// Picks a slice of a simplex with more than three objectives.
import { type Slice, type View, report } from "./api";
import { choice, element } from "./dom";

export function slicePicker(view: View, pick: (slice: Slice) => void): HTMLElement[] {
  if (view.objectives.length <= 3) return [];
  const faces = view.face.map((name, position) => {
    const free = view.objectives.filter((other) => other === name || !view.face.includes(other));
    return choice(`Corner ${String(position + 1)}`, free, name, (picked) => {
      pick({
        face: view.face.with(position, picked),
        rest: view.rest.with(view.objectives.indexOf(picked), 0),
      });
    });
  });
  // A report holds faces alone.
  const fixed = view.objectives.flatMap((name, m) => {
    if (report || view.face.includes(name)) return [];
    const input = element("input", {
      type: "number",
      name,
      min: "0",
      max: "0.99",
      step: "any",
      value: String(view.rest[m]),
    });
    input.onchange = () => {
      pick({ face: view.face, rest: view.rest.with(m, Number(input.value)) });
    };
    return [element("label", {}, `Weight of ${name}`, input)];
  });
  return [...faces, ...fixed];
}
