// The parts of the Interface prefab: the HUD, the pause menu and the result.

import type { Score } from "./score";

const PARTS = [
  "Hud",
  "Health",
  "Coin count",
  "Score",
  "Banner",
  "Pause menu",
  "Result",
  "Result star",
  "Result heading",
  "Result lines",
  "Continue",
  "Camera",
] as const;
type Parts = Record<(typeof PARTS)[number], Handle>;

export class Screens {
  static async find(api: ModApi) {
    const found = await Promise.all(PARTS.map(async (name) => [name, await api.find(name)]));
    return new Screens(api, Object.fromEntries(found));
  }

  constructor(
    private api: ModApi,
    private parts: Parts,
  ) {}

  /** The title and the result each hide the HUD. */
  get isPlaying() {
    return this.parts.Hud.active;
  }

  /** Whatever has this as its rotation's y faces the camera. */
  get cameraHeading() {
    return this.parts.Camera.rotation.y;
  }

  showStatus(health: number, score: Score) {
    this.parts.Health.value = health;
    this.parts["Coin count"].text = `${score.coins} / ${score.allCoins}`;
    this.parts.Score.text = score.total;
  }

  async announce(text: string) {
    this.parts.Banner.text = text;
    await this.api.wait(2.5);
    this.parts.Banner.text = "";
  }

  pause(isPaused: boolean) {
    this.parts["Pause menu"].active = isPaused;
    if (isPaused) this.api.pause();
    else this.api.resume();
  }

  showResult(heading: string, lines: string, button: string, { hasStar = true } = {}) {
    const { parts } = this;
    parts["Result star"].active = hasStar;
    parts["Result heading"].text = heading;
    parts["Result lines"].text = lines;
    parts.Continue.text = button;
    parts.Hud.active = false;
    parts.Result.active = true;
    parts.Camera.edit({ components: { camera: { distance: 6.5, height: 1.8 } } });
  }
}
