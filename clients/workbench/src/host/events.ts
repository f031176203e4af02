// The page reads the host's events once, for every view.

import { batch, signal } from "@preact/signals";
import { call, whileConnected } from "./link";
import { sleep } from "./sleep";

export interface HostEvent<Data = Record<string, unknown>> {
  type: string;
  data: Data;
}

interface EventBatch {
  events: HostEvent[];
  cursor: string;
}

const DELTA_PAUSE_MS = 40;
/** It reports what a listener throws and goes on, so one view's fault does not end the stream for the others. */
const stream = new EventTarget();

/** True once events are being read, so that no change can fall between a view's snapshot and the stream. */
export const following = signal(false);

/**
 * Listen for events of these types, or for "all", until the function that this returns is called.
 * `resync` comes after every reconnection and whenever events were missed: take a fresh snapshot.
 */
export function onEvent<Data = Record<string, unknown>>(
  types: readonly string[] | "all",
  listener: (event: HostEvent<Data>) => void,
): () => void {
  const filter = (delivery: Event) => {
    const event = (delivery as CustomEvent<HostEvent<Data>>).detail;
    if (types === "all" || types.includes(event.type)) listener(event);
  };
  stream.addEventListener("event", filter);
  return () => stream.removeEventListener("event", filter);
}

function deliver(events: HostEvent[]): void {
  batch(() => events.forEach((detail) => stream.dispatchEvent(new CustomEvent("event", { detail }))));
}

/** Resolved, and replaced, whenever a worker may have come or gone. */
export let workerChange = Promise.withResolvers<void>();

onEvent(["manifest_changed", "worker_changed"], () => {
  workerChange.resolve();
  workerChange = Promise.withResolvers();
});

/** The events after a cursor, in batches, for ever. With `sessionId`, other sessions' are left out. */
export async function* eventsAfter(cursor: string, signal: AbortSignal, sessionId?: string) {
  while (true) {
    const read = await call<EventBatch>("events_read", { cursor, sessionId, waitSeconds: 3600 }, { signal });
    cursor = read.cursor;
    yield read.events;
    // The kernel merges the deltas that a reader has yet to ask for, so a pause turns a flood into a few updates.
    if (read.events.at(-1)?.type === "message_delta") await sleep(DELTA_PAUSE_MS);
  }
}

whileConnected(async (signal) => {
  const { cursor } = await call<EventBatch>("events_read", {}, { signal });
  deliver([{ type: "resync", data: {} }]);
  following.value = true;
  for await (const events of eventsAfter(cursor, signal)) deliver(events);
});
