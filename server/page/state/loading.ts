// Values that take a call to get.
import { useLayoutEffect, useRef, useState } from "preact/hooks";

const POLL_MILLIS = 1000;
const OVERDUE_MILLIS = 5000;
/** A connection may die with no sign, so a call is made again after this. */
const ABANDON_MILLIS = 60000;

export interface Loaded<Value> {
  /** The last that arrived, which may be for an earlier key. */
  value?: Value;
  isCurrent: boolean;
  /** Why the value for this key did not arrive. */
  error?: Error;
}

/**
 * Loads a value whenever `key` changes, unless that is null, and again after a failure. With
 * `polls` it never stops. Calls go one at a time, so answers come in order, and a key that
 * changes faster than they come cannot starve them. None outlives the component.
 */
export function useLoaded<Value>(
  key: string | null,
  load: (signal: AbortSignal) => Promise<Value>,
  polls = false,
): Loaded<Value> {
  const [arrived, setArrived] = useState<{ key: string; value: Value }>();
  const [failed, setFailed] = useState<{ key: string; error: Error }>();
  const wanted = useRef({ key, load });
  wanted.current = { key, load };
  const wake = useRef<(value?: unknown) => void>(undefined);
  useLayoutEffect(() => {
    wake.current?.();
  }, [key]);
  useLayoutEffect(() => {
    const life = new AbortController();
    const attempt = async (key: string): Promise<boolean> => {
      const overdue = setTimeout(() => {
        if (polls) setFailed({ key, error: new Error("The server has stopped answering.") });
      }, OVERDUE_MILLIS);
      try {
        const signal = AbortSignal.any([life.signal, AbortSignal.timeout(ABANDON_MILLIS)]);
        setArrived({ key, value: await wanted.current.load(signal) });
        setFailed(undefined);
        return true;
      } catch (error) {
        setFailed({ key, error: error as Error });
        return false;
      } finally {
        clearTimeout(overdue);
      }
    };
    const follow = async () => {
      while (!life.signal.aborted) {
        const { key } = wanted.current;
        const isSettled = key === null || ((await attempt(key)) && !polls);
        if (wanted.current.key !== key) continue;
        await new Promise((resolve) => {
          wake.current = resolve;
          if (!isSettled) setTimeout(resolve, POLL_MILLIS);
        });
      }
    };
    void follow();
    return () => {
      life.abort();
    };
  }, [polls]);
  return {
    value: arrived?.value,
    isCurrent: arrived?.key === key,
    error: failed?.key === key ? failed.error : undefined,
  };
}
