// The character controller walks and jumps by itself. This makes its jumps forgiving, and keeps its health.

import { sound } from "./sound";

const FULL_HEALTH = 4;
/** A jump still works this long after running off an edge, or if it is asked for this long before landing. */
const GRACE_SECONDS = 0.12;
/** The most that it goes on rising at once Space is let go, so that a tap is a short hop. */
const HOP_SPEED = 5;
const SAFE_SECONDS = 1.2;
const DUST = { count: 8, color: "#fff6e6", size: 0.35, endSize: 0, speed: 2, spread: 85, gravity: 0, lifetime: 0.4 };

export class Hero {
  health = FULL_HEALTH;
  private home: Triple;
  private secondsInAir = 0;
  private isJumping = false;
  private askedAt = -1;
  private safeUntil = 0;

  static async find(api: ModApi) {
    return new Hero(api, await api.find("Hero"), await api.find("Feet"), await api.find("Landing spot"));
  }

  constructor(
    private api: ModApi,
    readonly body: Handle,
    private feet: Handle,
    private landingSpot: Handle,
  ) {
    this.home = body.position.toJSON();
  }

  update(dt: number) {
    const { api, body } = this;
    if (body.grounded && this.secondsInAir > 0.3) this.kickUpDust("land");
    this.secondsInAir = body.grounded ? 0 : this.secondsInAir + dt;
    if (body.velocity.y <= 0) this.isJumping = false;

    const wantsToJump = api.time - this.askedAt < GRACE_SECONDS;
    if (wantsToJump && this.secondsInAir < GRACE_SECONDS) {
      this.launch(body.components.characterController?.jumpSpeed);
      this.isJumping = true;
      this.kickUpDust("jump");
    }
    if (this.isJumping && !api.isDown("space")) body.velocity.y = Math.min(body.velocity.y, HOP_SPEED);
    this.markLandingSpot();
  }

  askToJump() {
    this.askedAt = this.api.time;
  }

  bounce(speed: number) {
    this.launch(speed);
    sound(this.api, "bounce");
  }

  isAbove(other: Handle) {
    return this.body.position.y > other.position.y + 0.8;
  }

  hurt() {
    if (this.api.time < this.safeUntil) return;
    this.safeUntil = this.api.time + SAFE_SECONDS;
    this.health -= 1;
    this.launch(6);
    this.body.play("hurt", { loop: false });
    this.body.burst({ count: 16, color: "#ff5d73", speed: 5, lifetime: 0.5 });
    sound(this.api, "hurt");
  }

  fall() {
    this.body.position = this.home;
    this.safeUntil = 0;
    this.hurt();
  }

  restAt({ position }: Handle) {
    this.home = [position.x, position.y + 1, position.z];
    this.health = FULL_HEALTH;
  }

  /** It stops, and turns to this heading. */
  finish(clip: "cheer" | "die", heading: number) {
    this.body.rotation.y = heading;
    this.body.edit({ components: { characterController: { keys: false, velocity: [0, 0, 0] } } });
    this.body.play(clip, { loop: clip === "cheer", auto: false });
    this.landingSpot.active = false;
    sound(this.api, clip === "cheer" ? "win" : "lose");
  }

  private launch(speed: number) {
    this.body.velocity.y = speed;
    this.secondsInAir = GRACE_SECONDS;
    this.isJumping = false;
    this.askedAt = -1;
  }

  private kickUpDust(name: string) {
    this.feet.burst(DUST);
    sound(this.api, name, { volume: 0.6 });
  }

  /** The sun is not overhead, so its shadow does not tell where a jump will come down. */
  private markLandingSpot() {
    const { api, body, landingSpot } = this;
    const ray = {
      origin: body.position,
      direction: [0, -1, 0] as Triple,
      maxDistance: 12,
      ignore: [body, landingSpot],
    };
    const below = body.grounded ? null : api.raycast(ray);
    landingSpot.active = below !== null;
    if (below) landingSpot.position.set(below.point[0], below.point[1] + 0.03, below.point[2]);
  }
}
