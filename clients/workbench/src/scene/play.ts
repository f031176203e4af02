/** Starting and stopping the game, and giving it keys. */

import { signal } from "@preact/signals";
import { call, hasCode, onEvent } from "../host";
import { toastError } from "../ui";
import { AUTHORED, engineOf, lacking, PLAY, refreshGame } from "./provider";

export interface ModFailure {
  world: string;
  level?: string;
  name: string;
  phase: string;
  frame: number;
  error: { message: string };
}

export type PlayAction = "play_start" | "play_pause" | "play_step" | "play_stop";

export const VIEWPORT_ID = "viewport";

/** Of the latest game. They stay after it has stopped, to be read while the mod is mended. */
export const modFailures = signal<readonly ModFailure[]>([]);

onEvent<ModFailure>(["mod_failed", "world_started"], ({ type, data }) => {
  if (data.world === PLAY) modFailures.value = type === "mod_failed" ? [...modFailures.value, data] : [];
});

/** An engine's running game is asked if it can do this. Otherwise whoever has the level is. */
function worldFor(capability: string): string {
  return engineOf(PLAY) && !lacking(capability, PLAY) ? PLAY : AUTHORED;
}

export function whyNot(action: PlayAction): string | undefined {
  return lacking(action, worldFor(action));
}

function addressed(capability: string): object {
  return worldFor(capability) === PLAY ? { world: PLAY } : {};
}

export async function control(action: PlayAction): Promise<void> {
  await call(action, addressed(action)).catch(toastError);
  await refreshGame();
}

/** The game may have hidden the button since it was drawn, and then the press is rightly lost. */
export function pressButton(button: string): void {
  call("play_input", { button, ...addressed("play_input") }, { frame: true }).catch(
    (error) => hasCode(error, "WORLD_ENDED", "NOT_FOUND", "NOT_CLICKABLE") || toastError(error),
  );
}

/** Tab and the F keys stay the browser's. */
const GAME_KEY = /^(Key[A-Z]|Digit\d|Arrow\w+|Space|Enter|Escape|Backspace|(Shift|Control|Alt)(Left|Right))$/;

/** The keys held in a running game. They are named by their place, so WASD is in one spot on every layout. */
export class GameKeys {
  private readonly held = new Set<string>();
  private sent: Promise<unknown> = Promise.resolve();

  press(event: KeyboardEvent): void {
    const shortcut = event.metaKey || (event.ctrlKey && event.key !== "Control");
    if (shortcut || !GAME_KEY.test(event.code) || lacking("play_input", worldFor("play_input"))) return;
    event.preventDefault();
    if (!event.repeat) {
      this.held.add(event.code);
      this.send({ down: [event.code] });
    }
  }

  release(event: KeyboardEvent): void {
    if (this.held.delete(event.code)) this.send({ up: [event.code] });
  }

  releaseAll(): void {
    if (this.held.size) this.send({ up: [...this.held] });
    this.held.clear();
  }

  /** In order, or a key could be let go before it was pressed, and so stay down. */
  private send(keys: object): void {
    this.sent = this.sent
      .then(() => call("play_input", { ...keys, ...addressed("play_input") }, { frame: true }))
      .catch((error) => hasCode(error, "WORLD_ENDED") || toastError(error));
  }
}
