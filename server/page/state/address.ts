// All that the reader has chosen. It is mirrored in the address, as #SESSION?NAME=VALUE&….
import { useCallback, useEffect, useRef, useState } from "preact/hooks";

/** Browsers ignore or refuse a page that rewrites its address at each step of a held key. */
const WRITE_MILLIS = 100;

const BLANK = {
  /** A rule, a weight, or MIDDLE. By default the first selected model. */
  model: "",
  /** "weights" for the triangle. */
  axes: "",
  /** "y", or the weight at which the line ends. By default it runs along x. */
  line: "",
  search: "",
  face: [] as string[],
  /** The columns that are ticked. */
  keep: [] as string[],
  /** Of "samples" and "mesh". */
  overlay: [] as string[],
  /** The columns of the solution set and of the front, and how each is turned. */
  set: [] as string[],
  setCamera: "",
  front: [] as string[],
  frontCamera: "",
};

/** The model in the middle of a face. */
export const MIDDLE = "middle";

export type Choices = typeof BLANK;
export type Choose = (changes: Partial<Choices>) => void;

interface Address {
  session: string;
  choices: Choices;
}

function parse(hash: string): Address {
  const [, session = "", query] = /^#?([^?]*)\??(.*)$/s.exec(hash) ?? [];
  const given = new URLSearchParams(query);
  const entries = Object.entries(BLANK).map(([name, blank]) => [
    name,
    Array.isArray(blank) ? given.getAll(name) : (given.get(name) ?? ""),
  ]);
  return { session, choices: Object.fromEntries(entries) as Choices };
}

function format({ session, choices }: Address): string {
  const entries = Object.entries(choices).flatMap(([name, values]) =>
    [values].flat().flatMap((value) => (value ? [[name, value]] : [])),
  );
  const query = new URLSearchParams(entries).toString().replaceAll("%2C", ",");
  return `#${session}${query && "?"}${query}`;
}

export function useAddress(): Address & { choose: Choose } {
  const [address, setAddress] = useState(() => parse(location.hash));
  const known = useRef(location.hash);
  useEffect(() => {
    onhashchange = () => {
      known.current = location.hash;
      setAddress(parse(location.hash));
    };
  }, []);
  useEffect(() => {
    const timer = setTimeout(() => {
      // A link may have been followed, with its event still to come.
      if (location.hash !== known.current) return;
      if (format(address) !== (known.current || "#"))
        history.replaceState(null, "", format(address));
      known.current = location.hash;
    }, WRITE_MILLIS);
    return () => {
      clearTimeout(timer);
    };
  }, [address]);
  const choose = useCallback<Choose>((changes) => {
    setAddress(({ session, choices }) => ({ session, choices: { ...choices, ...changes } }));
  }, []);
  return { ...address, choose };
}

/** The numbers of a text, if it has just so many. */
export function parseNumbers(text: string, count: number): number[] | undefined {
  const numbers = text.split(",").map(Number);
  return numbers.length === count && numbers.every(Number.isFinite) ? numbers : undefined;
}

export const toggled = (list: string[], item: string): string[] =>
  list.includes(item) ? list.filter((each) => each !== item) : [...list, item];
