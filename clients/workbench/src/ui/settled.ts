import { useEffect, useState } from "preact/hooks";

/** Longer than a double click, and than it takes to notice that something else is under the pointer. */
const SETTLE_MS = 700;

/** False for a moment after `shown` changes, so that a click or key that was meant for something else is not taken. */
export function useSettled(shown: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(setSettled, SETTLE_MS, shown);
    return () => {
      clearTimeout(timer);
      setSettled(undefined);
    };
  }, [shown]);
  return settled === shown;
}
