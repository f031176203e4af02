import { useEffect, useRef, useState } from "preact/hooks";
import { type CallOptions, messageOf, type Progress } from "../host";

export interface Task {
  /** What is under way, in words for the user. */
  doing?: string;
  failure?: string;
  progress?: Progress;
  /** `work` is given the options for its calls, with which they are cancelled and report their progress. */
  run(doing: string, work: (options: CallOptions) => Promise<void>): void;
  /** Stop the work, and forget any failure. */
  cancel(): void;
}

/** One piece of slow work at a time, which ends with its form. */
export function useTask(): Task {
  const [state, setState] = useState<Pick<Task, "doing" | "failure" | "progress">>({});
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
    const ending = await work({ signal, onProgress: (progress) => setState({ doing, progress }) }).then(
      () => ({}),
      (error) => ({ failure: messageOf(error) }),
    );
    if (!signal.aborted) setState(ending);
  };
  return { ...state, run, cancel };
}
