// A run's points. Only storage outlasts a level, so it carries them to the next as well as keeping the best.

const POINTS = { coin: 100, slime: 250, secondUnderPar: 10 };
const PAR_SECONDS = 90;

export const bestScore = (api: ModApi) => api.storage.get<number>("best", 0);

export class Score {
  coins = 0;
  slimes = 0;
  seconds = 0;
  private earlier: number;
  /** Set when the level is won. */
  private bonus?: number;

  constructor(
    private api: ModApi,
    readonly allCoins: number,
  ) {
    this.earlier = api.storage.get("carried", 0);
    api.storage.remove("carried");
  }

  get total() {
    return this.earlier + this.coins * POINTS.coin + this.slimes * POINTS.slime + (this.bonus ?? 0);
  }

  /** Adds the bonus for time, saves a best score, and gives the lines of the result. */
  finish({ isLast }: { isLast: boolean }) {
    this.bonus = Math.max(0, Math.round(PAR_SECONDS - this.seconds)) * POINTS.secondUnderPar;
    const lines = [
      `${this.coins} of ${this.allCoins} coins`,
      `${this.seconds.toFixed(1)} seconds`,
      `Score ${this.total}`,
    ];
    if (isLast && this.total > bestScore(this.api)) {
      this.api.storage.set("best", this.total);
      lines.push("A new best!");
    }
    return lines.join("\n");
  }

  /** A level that was lost is tried again with the points that it began with. */
  carryOver() {
    this.api.storage.set("carried", this.bonus === undefined ? this.earlier : this.total);
  }
}
