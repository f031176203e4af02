// Following `behavior_tree_watch`, which answers only when something has changed.

import { useEffect, useState } from "preact/hooks";
import { call, isAbsent, sleep, sleepUntilFrame, whileConnected, workerChange } from "../../host";

export type TreeState = "stopped" | "running" | "paused";
export type NodeState = "running" | "succeeded" | "failed";

export interface TreeNode {
  path: string;
  type: string;
  name?: string;
  about: string;
  settings: Record<string, unknown>;
  children: TreeNode[];
}

export interface Tree {
  version: string;
  state: TreeState;
  playOnly: boolean;
  root: TreeNode;
  nodes: Record<string, NodeState>;
  blackboard: Record<string, string>;
  steps: { time: number; path: string; event: string; why: string }[];
  lastError?: string;
}

export interface Roster {
  version: string;
  trees: Record<string, TreeState>;
  playing: boolean;
  problems: string[];
}

export interface Watched<T> {
  data?: T;
  error?: unknown;
}

const FRAME_MS = 100;
const RETRY_MS = 1_000;

/** A world's `Roster`, or with a `treeId`, that `Tree`. With `args` null, nothing is watched. */
export function useWatch<T extends { version: string; root?: TreeNode }>(args: object | null): Watched<T> {
  const key = JSON.stringify(args);
  const [latest, setLatest] = useState<Watched<T> & { key: string }>();
  useEffect(() => {
    if (!args) return;
    return whileConnected(async (signal) => {
      let data: T | undefined;
      while (!signal.aborted) {
        try {
          const next = await call<T>("behavior_tree_watch", { ...args, since: data?.version }, { signal, frame: true });
          data = { ...next, root: next.root ?? data?.root };
          setLatest({ key, data });
          await sleepUntilFrame(FRAME_MS);
        } catch (error) {
          if (signal.aborted) return;
          data = undefined;
          setLatest({ key, error });
          await (isAbsent(error) ? workerChange.promise : sleep(RETRY_MS));
        }
      }
    });
  }, [key]);
  return latest?.key === key ? latest : {};
}
