/** Who has the scene, what they lack, and whether a game is running. */

import { batch, computed, signal } from "@preact/signals";
import { call, onEvent } from "../host";

export interface Engine {
  name: string;
  title: string;
  world: string;
  attached: boolean;
  lacks: string[];
}

interface WorldInfo {
  world: string;
  frame: number;
  stepped: boolean;
}

export const AUTHORED = "authored";
export const PLAY = "play";

export const engines = signal<readonly Engine[]>([]);
export const game = signal<"stopped" | "running" | "paused">("stopped");
/** The frame at which the game was last known to be paused. */
export const pausedFrame = signal(0);

/** The world that the page shows and edits. */
export const world = computed(() => (game.value === "stopped" || lacking("scene_watch", PLAY) ? AUTHORED : PLAY));

export function engineOf(name: string): Engine | undefined {
  return engines.value.find((engine) => engine.world === name);
}

/** Why a capability cannot be called in a world, if it cannot. */
export function lacking(capability: string, name: string = world.value): string | undefined {
  const engine = engineOf(name);
  return engine?.lacks.includes(capability) ? `${engine.title} does not provide ${capability}.` : undefined;
}

/** Rises with each piece of news, so that an answer that was overtaken is dropped. */
let news = 0;

function setGameInfo(info: WorldInfo | undefined): void {
  news++;
  batch(() => {
    game.value = info ? (info.stepped ? "paused" : "running") : engineOf(PLAY) ? "running" : "stopped";
    pausedFrame.value = info?.frame ?? 0;
  });
}

/** For when no event would tell: a worker that is killed does not say that its game has ended. */
export async function refreshGame(): Promise<void> {
  const asked = ++news;
  const info = await call<WorldInfo>("world_info", { world: PLAY }, { frame: true }).catch(() => undefined);
  if (asked === news) setGameInfo(info);
}

function refreshEngines(list: { engines: Engine[] }): void {
  if (JSON.stringify(list.engines) !== JSON.stringify(engines.peek())) engines.value = list.engines;
  refreshGame();
}

const WORLD_EVENTS = ["world_started", "world_paused", "world_resumed", "world_level_loaded", "world_ended"];

onEvent<WorldInfo>(WORLD_EVENTS, ({ type, data }) => {
  if (data.world === PLAY) setGameInfo(type === "world_ended" ? undefined : data);
});
onEvent<{ engines: Engine[] }>(["engines_changed"], ({ data }) => refreshEngines(data));
onEvent(["resync"], () => call<{ engines: Engine[] }>("engine_list").then(refreshEngines, refreshGame));
