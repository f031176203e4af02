// The rules of every level. The parts that they tie together are in lib/.

import { Course } from "./lib/course";
import { Hero } from "./lib/hero";
import { Score } from "./lib/score";
import { Screens } from "./lib/screens";
import { Slimes } from "./lib/slimes";
import { sound } from "./lib/sound";

const FIRST_LEVEL = "main";
const FALLEN_BELOW = -9;

let level: Handle, course: Course, hero: Hero, score: Score, screens: Screens, slimes: Slimes;
/** Once this level is won or lost: the one that the result's button loads. */
let upNext: string | undefined;

export async function game_init(api: ModApi) {
  level = await api.find("Level");
  course = await Course.find(api);
  hero = await Hero.find(api);
  screens = await Screens.find(api);
  slimes = await Slimes.wake(api, () => {
    if (screens.isPlaying && hero.body.grounded) hero.hurt();
  });
  score = new Score(api, course.coins.size);
}

export function game_update(api: ModApi, dt: number) {
  course.update(dt);
  slimes.update();
  if (!screens.isPlaying) return;
  if (!score.seconds) screens.announce(level.data.title);
  score.seconds += dt;
  hero.update(dt);
  screens.showStatus(hero.health, score);
  if (!hero.health) lose(api);
  else if (hero.body.position.y < FALLEN_BELOW) hero.fall();
}

export function game_onTrigger(_api: ModApi, { trigger, other, started }: TriggerEvent) {
  if (!started || other !== hero.body || !screens.isPlaying) return;
  const is = (tag: string) => trigger.tags.includes(tag);
  if (is("coin") && course.take(trigger)) score.coins += 1;
  if (is("checkpoint") && course.raiseFlag(trigger)) hero.restAt(trigger);
  if (is("spring")) hero.bounce(course.spring(trigger));
  if (is("hazard")) hero.hurt();
  if (is("goal")) win(trigger);
}

export function game_onCollision(_api: ModApi, { a, b, started }: CollisionEvent) {
  const other = a === hero.body ? b : b === hero.body ? a : undefined;
  if (!started || !other || !slimes.all.has(other) || !screens.isPlaying) return;
  if (hero.isAbove(other)) {
    slimes.squash(other);
    score.slimes += 1;
    hero.bounce(10);
  } else hero.hurt();
}

export function game_onKey(api: ModApi, key: string) {
  if (key === "space" && !api.paused) hero.askToJump();
  if ((key === "escape" || key === "p") && screens.isPlaying) screens.pause(!api.paused);
}

export function game_onButton(api: ModApi, { button }: ButtonEvent) {
  sound(api, "click");
  if (button.name === "Pause" || button.name === "Resume") screens.pause(button.name === "Pause");
  if (button.name === "Quit") api.loadLevel(FIRST_LEVEL);
  if (button.name === "Continue" && upNext) {
    if (upNext !== FIRST_LEVEL) score.carryOver();
    api.loadLevel(upNext);
  }
}

function win(star: Handle) {
  const { next } = level.data;
  upNext = next ?? FIRST_LEVEL;
  course.celebrate(star);
  hero.finish("cheer", screens.cameraHeading);
  const lines = score.finish({ isLast: !next });
  screens.showResult(next ? "Star found!" : "You win!", lines, next ? "Next level" : "Back to title");
}

function lose(api: ModApi) {
  upNext = api.level;
  hero.finish("die", screens.cameraHeading);
  screens.showResult("Ouch!", "You are out of health.\nEach flag fills it up again.", "Try again", { hasStar: false });
}
