// Keeps a transcript of the current session: its history, and then its events.

import { batch } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { call, eventsAfter, hasCode, whileConnected } from "../host";
import { type HistoryPage, Transcript } from "./transcript";

/** After a restart the old transcript stays until the new one is whole. */
export function useTranscript(sessionId: string): { transcript?: Transcript; error?: unknown } {
  const [state, setState] = useState<{ transcript?: Transcript; error?: unknown }>({});
  useEffect(
    () =>
      whileConnected(async (signal) => {
        try {
          while (true) await follow(sessionId, signal, (transcript) => setState({ transcript }));
        } catch (error) {
          if (!hasCode(error, "CANCELLED")) setState({ error });
        }
      }),
    [sessionId],
  );
  return state;
}

/**
 * Until the history must be read again. It reads from the history's own cursor, and not the page's shared stream, in
 * which deltas from both sides of that cursor may have been merged into one.
 */
async function follow(sessionId: string, signal: AbortSignal, show: (transcript: Transcript) => void): Promise<void> {
  const transcript = new Transcript(sessionId);
  let page: HistoryPage | undefined;
  do {
    const after: string | undefined = page?.messages.at(-1)?.entryId;
    page = await call<HistoryPage>("chat_get_history", { sessionId, after }, { signal });
    transcript.addPage(page);
  } while (page.more);
  show(transcript);
  for await (const events of eventsAfter(page.eventCursor, signal, sessionId)) {
    if (events.some(({ type }) => type === "resync" || type === "session_resumed")) return;
    batch(() => events.forEach((event) => transcript.apply(event)));
  }
}
