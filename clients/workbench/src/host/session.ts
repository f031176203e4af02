import { computed, signal } from "@preact/signals";
import { onEvent } from "./events";
import { call } from "./link";

const id = signal<string | undefined>(undefined);

/** The host's current session. `session_new`, `session_resume` and `session_fork` change it, from any client. */
export const currentSession = computed(() => id.value);

/** Why the current session could not be opened, as when another process holds its file. */
export const sessionProblem = signal<unknown>(undefined);

function choose({ sessionId }: { sessionId: string }): void {
  id.value = sessionId;
  sessionProblem.value = undefined;
}

onEvent<{ sessionId: string }>(["session_changed"], ({ data }) => choose(data));
onEvent(["resync"], () => {
  call<{ sessionId: string }>("chat_get_state").then(choose, (error) => {
    sessionProblem.value = error;
  });
});
