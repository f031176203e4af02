import { useEffect } from "preact/hooks";
import { connection } from "./link";
import { type Query, useQuery } from "./query";

const POLL_MS = 2_000;

/** For what changes with no event, such as a log. It rests while the browser's tab is hidden. */
export function usePolled<T>(name: string, args: object = {}, refreshOn: readonly string[] = []): Query<T> {
  const query = useQuery<T>(name, args, refreshOn);
  useEffect(() => {
    const timer = setInterval(() => !document.hidden && connection.peek() === "connected" && query.refresh(), POLL_MS);
    return () => clearInterval(timer);
  }, []);
  return query;
}
