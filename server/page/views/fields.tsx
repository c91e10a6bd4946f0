// Labelled inputs.
import { useState } from "preact/hooks";
import { shortNumber } from "../data/numbers";

interface SelectProps {
  label: string;
  /** Each value with its text. */
  options: [string, string][];
  value: string;
  onPick: (value: string) => void;
}

export function Select({ label, options, value, onPick }: SelectProps) {
  return (
    <label>
      {label}
      <select
        name={label}
        value={value}
        onChange={(event) => {
          onPick(event.currentTarget.value);
        }}
      >
        {options.map(([each, text]) => (
          <option key={each} value={each}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}

interface NumberProps {
  label: string;
  name: string;
  value: number;
  /** Says why a number cannot be taken, or takes it. */
  onEnter: (value: number) => string | undefined;
}

/** What is being typed stays until it is entered, whatever happens to `value`. */
export function NumberField({ label, name, value, onEnter }: NumberProps) {
  const [draft, setDraft] = useState<string>();
  const enter = (input: HTMLInputElement) => {
    const typed = input.valueAsNumber;
    const fault = typed >= 0 ? onEnter(typed) : "Give a number that is at least 0.";
    input.setCustomValidity(fault ?? "");
    if (input.reportValidity()) setDraft(undefined);
  };
  return (
    <label>
      {label}
      <input
        type="number"
        step="any"
        name={name}
        value={draft ?? (Number.isFinite(value) ? shortNumber(value) : "")}
        onInput={(event) => {
          setDraft(event.currentTarget.value);
        }}
        onChange={(event) => {
          enter(event.currentTarget);
        }}
        onBlur={(event) => {
          event.currentTarget.setCustomValidity("");
          setDraft(undefined);
        }}
      />
    </label>
  );
}
