// Following `behavior_tree_watch`, which answers only when something has changed.

import { useEffect, useState } from "preact/hooks";
import { call, isAbsent, onEvent, whileConnected } from "../../host";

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

function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

function workerArrival(signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const stop = onEvent(["manifest_changed", "worker_changed"], () => {
      stop();
      resolve();
    });
    signal.addEventListener("abort", stop);
  });
}

function useWatch<T extends { version: string; root?: TreeNode }>(args: object | null): Watched<T> {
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
          await sleep(FRAME_MS);
          await new Promise(requestAnimationFrame); // A hidden tab gets none, and so rests.
        } catch (error) {
          if (signal.aborted) return;
          data = undefined;
          setLatest({ key, error });
          await (isAbsent(error) ? workerArrival(signal) : sleep(RETRY_MS));
        }
      }
    });
  }, [key]);
  return latest?.key === key ? latest : {};
}

export function useRoster(world: string | null): Watched<Roster> {
  return useWatch(world === null ? null : { world });
}

export function useTree(world: string, treeId: string | undefined): Watched<Tree> {
  return useWatch(treeId === undefined ? null : { world, treeId });
}
