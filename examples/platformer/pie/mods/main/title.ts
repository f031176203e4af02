// The title menu, and the owl's greeting. This folder's mods run only in the level "main".

import { bestScore } from "../lib/score";

const EARSHOT = 6;

let title: Handle, hud: Handle, camera: Handle, hero: Handle, owl: Handle;

export async function game_init(api: ModApi) {
  const names = ["Title", "Hud", "Camera", "Hero", "Owl"];
  [title, hud, camera, hero, owl] = await Promise.all(names.map((name) => api.find(name)));
  (await api.find("Best")).text = bestScore(api) ? `Best score ${bestScore(api)}` : "No best score yet";
  showTitle(true);
  hero.play("wave");
}

export function game_onButton(_api: ModApi, { button }: ButtonEvent) {
  if (button.name !== "Play") return;
  showTitle(false);
  hero.play("idle");
}

export function game_update() {
  const isHeard = !title.active && hero.position.distanceTo(owl.position) < EARSHOT;
  owl.rotation.y = (Math.atan2(hero.position.x - owl.position.x, hero.position.z - owl.position.z) * 180) / Math.PI;
  owl.text = isHeard ? owl.data.says : "";
}

/** The title has a camera of its own, which takes over while the one that follows is off. */
function showTitle(isShown: boolean) {
  title.active = isShown;
  hud.active = camera.active = !isShown;
  hero.edit({ components: { characterController: { keys: !isShown } } });
}
