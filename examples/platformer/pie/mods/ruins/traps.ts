// The stones that crumble, and the drawbridge. The pendulums need no code: each is a body on a hinge.

import { sound } from "../lib/sound";

const HOLDS_SECONDS = 0.9;
const GONE_SECONDS = 2.5;

const crumbling = new Set<Handle>();

export async function game_onCollision(api: ModApi, { a, b, started }: CollisionEvent) {
  const stone = [a, b].find((each) => each.tags.includes("crumbles"));
  if (!started || !stone || crumbling.has(stone)) return;
  crumbling.add(stone);
  const { color } = stone;
  stone.color = "#f4564e";
  await api.wait(HOLDS_SECONDS);
  sound(api, "rumble", { object: stone, volume: 0.6 });
  stone.burst({ count: 40, color, area: [2.8, 0.6, 2.8], size: 0.6, speed: 1.5, gravity: 14 });
  stone.active = false;
  await api.wait(GONE_SECONDS);
  stone.edit({ active: true, color });
  crumbling.delete(stone);
}

export async function game_onTrigger(api: ModApi, { trigger, other }: TriggerEvent) {
  if (trigger.name !== "Switch" || other.name !== "Hero" || trigger.data.pressed) return;
  trigger.edit({ color: "#5ff0e0", components: { data: { pressed: true }, particles: null } });
  const bridge = await api.find("Drawbridge");
  bridge.edit({ components: { joint: { motorSpeed: 50 } } });
  sound(api, "rumble", { object: bridge, pitch: 0.5 });
}
