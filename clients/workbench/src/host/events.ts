// The page reads the host's events once, for every view.

import { batch, signal } from "@preact/signals";
import { call, whileConnected } from "./link";

export interface HostEvent<Data = Record<string, unknown>> {
  type: string;
  data: Data;
  cursor: string;
  sessionId?: string;
  clientTurnId?: string;
}

interface EventBatch {
  events: HostEvent[];
  cursor: string;
}

const DELTA_PAUSE_MS = 40;
const listeners = new Set<(event: HostEvent) => void>();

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
  const filter = (event: HostEvent) => {
    if (types === "all" || types.includes(event.type)) listener(event as HostEvent<Data>);
  };
  listeners.add(filter);
  return () => listeners.delete(filter);
}

function deliver(events: HostEvent[]): void {
  batch(() => {
    for (const event of events) {
      for (const listener of [...listeners]) {
        try {
          listener(event);
        } catch (error) {
          reportError(error); // One view's fault must not end the stream for the others.
        }
      }
    }
  });
}

/** The events after a cursor, in batches, for ever. With `sessionId`, other sessions' are left out. */
export async function* eventsAfter(cursor: string, signal: AbortSignal, sessionId?: string) {
  while (true) {
    const read = await call<EventBatch>("events_read", { cursor, sessionId, waitSeconds: 3600 }, { signal });
    cursor = read.cursor;
    yield read.events;
    // The kernel merges the deltas that a reader has yet to ask for, so a pause turns a flood into a few updates.
    if (read.events.at(-1)?.type === "message_delta")
      await new Promise((resolve) => setTimeout(resolve, DELTA_PAUSE_MS));
  }
}

whileConnected(async (signal) => {
  const { cursor } = await call<EventBatch>("events_read", {}, { signal });
  deliver([{ type: "resync", data: {}, cursor }]);
  following.value = true;
  for await (const events of eventsAfter(cursor, signal)) deliver(events);
});
