import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../host";

export interface Task {
  /** What is under way, in words for the user. */
  doing?: string;
  failure?: string;
  run(doing: string, work: (signal: AbortSignal) => Promise<void>): void;
  /** Stop the work, and forget any failure. */
  cancel(): void;
}

/** One piece of slow work at a time, which ends with its form. */
export function useTask(): Task {
  const [state, setState] = useState<Pick<Task, "doing" | "failure">>({});
  const running = useRef<AbortController | undefined>(undefined);
  useEffect(() => () => running.current?.abort(), []);
  const cancel = () => {
    running.current?.abort();
    setState({});
  };
  const run: Task["run"] = async (doing, work) => {
    cancel();
    const { signal } = (running.current = new AbortController());
    setState({ doing });
    const ending = await work(signal).then(
      () => ({}),
      (error) => ({ failure: messageOf(error) }),
    );
    if (!signal.aborted) setState(ending);
  };
  return { ...state, run, cancel };
}
