import { computed, signal } from "@preact/signals";
import { hasCode } from "./errors";
import { onEvent } from "./events";
import { call } from "./link";

const id = signal<string | undefined>(undefined);

/** The host's current session. `session_new`, `session_resume` and `session_fork` change it, from any client. */
export const currentSession = computed(() => id.value);

/** Why the current session could not be opened, as when another process holds its file. */
export const sessionProblem = signal<unknown>(undefined);

let asking = new AbortController();

function choose({ sessionId }: { sessionId: string }): void {
  asking.abort(); // Its answer would be older than this.
  id.value = sessionId;
  sessionProblem.value = undefined;
}

onEvent<{ sessionId: string }>(["session_changed"], ({ data }) => choose(data));
onEvent(["resync"], () => {
  asking.abort();
  asking = new AbortController();
  call<{ sessionId: string }>("chat_get_state", {}, { signal: asking.signal }).then(choose, (error) => {
    if (!hasCode(error, "CANCELLED")) sessionProblem.value = error;
  });
});
