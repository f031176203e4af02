// What a level is furnished with, found by tag: coins, flags, springs, the star, and all that goes to and fro.

import { sound } from "./sound";

const SPRING_SPEED = 19;
const CONFETTI = ["#ffcf3f", "#f4564e", "#27b5a9", "#fff6e6"];

export class Course {
  private streak = 0;
  private lastCoinAt = 0;

  static async find(api: ModApi) {
    const tagged = (tag: string) => api.findAll({ tag });
    const movers = (await tagged("mover")).map((mover) => ({ mover, start: mover.position.toJSON() }));
    return new Course(api, new Set(await tagged("coin")), await tagged("goal"), movers);
  }

  constructor(
    private api: ModApi,
    readonly coins: Set<Handle>,
    private stars: Handle[],
    private movers: { mover: Handle; start: Triple }[],
  ) {}

  update(dt: number) {
    for (const each of [...this.coins, ...this.stars]) each.rotation.y += 140 * dt;
    for (const { mover, start } of this.movers) {
      const { travel, seconds } = mover.data;
      // It overshoots and is clamped, so it waits a moment at each end.
      const along = Math.min(1, Math.max(0, 0.5 - 0.56 * Math.cos((2 * Math.PI * this.api.time) / seconds)));
      mover.position = start.map((from, axis) => from + travel[axis] * along) as Triple;
    }
  }

  /** False if it has been taken already. Coins in quick succession climb in pitch. */
  take(coin: Handle) {
    if (!this.coins.delete(coin)) return false;
    this.streak = this.api.time - this.lastCoinAt < 1.2 ? this.streak + 1 : 0;
    this.lastCoinAt = this.api.time;
    sound(this.api, "coin", { pitch: 2 ** (Math.min(this.streak, 6) / 6), volume: 0.7 });
    coin.burst({ count: 14, color: "#fff6d0", endColor: "#ffcf3f", speed: 4, endSize: 0, lifetime: 0.5 });
    coin.destroy();
    return true;
  }

  /** False if it is up already. */
  raiseFlag(checkpoint: Handle) {
    if (checkpoint.data.reached) return false;
    checkpoint.data.reached = true;
    sound(this.api, "powerup");
    this.api.find(`${checkpoint.path}/Flag`).then((flag) => {
      flag.color = "#f4564e";
      flag.position.y = 2.55;
      flag.burst({ count: 24, speed: 4, endSize: 0 });
    });
    return true;
  }

  /** Gives the speed that it throws at. */
  spring(mushroom: Handle) {
    mushroom.burst({ count: 20, color: "#fff6e6", speed: 9, spread: 35, endSize: 0, lifetime: 0.6 });
    return SPRING_SPEED;
  }

  celebrate(star: Handle) {
    for (const [seed, color] of CONFETTI.entries()) {
      star.burst({ count: 50, color, endColor: color, seed, speed: 9, spread: 50, gravity: 7, size: 0.3, lifetime: 3 });
    }
    star.position.y += 1;
  }
}
