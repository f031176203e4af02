import { useEffect, useRef, useState } from "preact/hooks";
import { type HostError, hasCode, isAbsent } from "./errors";
import { onEvent } from "./events";
import { call, connection } from "./link";

const POLL_MS = 2_000;

export interface Query<T> {
  /** The latest answer. It stays while the next is on its way, unless the arguments have changed. */
  data?: T;
  error?: HostError;
  refresh(): void;
}

/**
 * A read-only call, kept fresh: it is made again after a resync, after any event in `refreshOn`, and when a missing
 * worker arrives. Only one is ever in flight, and the audit log only counts them. With `args` null, nothing is called.
 */
export function useQuery<T>(name: string, args: object | null = {}, refreshOn: readonly string[] = []): Query<T> {
  const key = JSON.stringify([name, args, refreshOn]);
  const [answer, setAnswer] = useState<{ key: string; data?: T; error?: HostError }>();
  const refresh = useRef(() => {});

  useEffect(() => {
    if (!args) return;
    const stop = new AbortController();
    let [busy, stale, absent] = [false, false, false];
    const load = async () => {
      stale = true;
      if (busy) return;
      busy = true;
      while (stale && !stop.signal.aborted) {
        stale = false;
        try {
          setAnswer({ key, data: await call<T>(name, args, { signal: stop.signal, frame: true }) });
          absent = false;
        } catch (error) {
          absent = isAbsent(error);
          if (!hasCode(error, "CANCELLED")) setAnswer({ key, error: error as HostError });
        }
      }
      busy = false;
    };
    const unlisten = onEvent("all", ({ type }) => {
      const arrival = absent && (type === "manifest_changed" || type === "worker_changed");
      if (arrival || type === "resync" || refreshOn.includes(type)) load();
    });
    refresh.current = load;
    load();
    return () => {
      unlisten();
      stop.abort();
    };
  }, [key]);

  return { ...(answer?.key === key ? answer : {}), refresh: () => refresh.current() };
}

/** For what changes with no event, such as a log. It rests while the browser's tab is hidden. */
export function usePolled<T>(name: string, args: object = {}, refreshOn: readonly string[] = []): Query<T> {
  const query = useQuery<T>(name, args, refreshOn);
  useEffect(() => {
    const timer = setInterval(() => !document.hidden && connection.peek() === "connected" && query.refresh(), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  return query;
}
