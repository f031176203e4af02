// Collects every gem with nothing but the keys, and then restarts.

type Spot = [x: number, z: number];

const FRAMES_A_METRE = 11;

/** A name is a gem, wherever the seed has put it. A spot is on the way to the next one. */
const ROUTE: (string | Spot)[] = [
  "Path gem",
  [-3.5, 5.8],
  [-5, 5.8],
  [-8, 5.9], // Through a crate, which Pip pushes ahead.
  "Hedge gem",
  [-4.6, 5.9],
  [-4.6, 3],
  [-8.5, 2.6],
  [-8.5, -4], // Up the ramp.
  "Terrace gem",
  [-5.5, -5],
  "West sweeper gem",
  [-1.5, -2.2],
  [1.8, -2.2], // Round the post.
  "East sweeper gem",
  "North meadow gem",
  [5, -1],
  [5, 1],
  "South meadow gem",
];

export async function run(ctx: PlaytestContext) {
  for (const stop of ROUTE) await walkTo(ctx, stop);

  const { won } = await score(ctx);
  ctx.assert(won, "Pip has been to every gem, but the game is not won.");
  const banner = (await ctx.inspect("Banner")).components.text?.text;
  ctx.assert(banner.startsWith("You win"), `The banner says "${banner}".`);
  await ctx.waitSeconds(1);

  await ctx.tap("r");
  ctx.assert((await score(ctx)).collected === 0, "R did not restart the round.");
}

async function score(ctx: PlaytestContext) {
  return (await ctx.inspect("Score")).components.data ?? {};
}

async function walkTo(ctx: PlaytestContext, stop: string | Spot) {
  const gem = typeof stop === "string" ? await ctx.inspect(stop) : null;
  const [goalX, goalZ] = gem ? [gem.position[0], gem.position[2]] : (stop as Spot);

  /** Looks, and if Pip is not there yet, holds the keys for about as long as the way should take. */
  async function advance() {
    const { position } = await ctx.inspect("Pip");
    const [x, z] = [goalX - position[0], goalZ - position[2]];
    const metresToGo = Math.hypot(x, z);
    const arrived = gem ? metresToGo < 1.5 && !(await ctx.inspect(gem)).active : metresToGo < 0.6;
    const keys = Object.entries({ a: -x, d: x, w: -z, s: z }).filter(([, metres]) => !arrived && metres > 0.3);
    if (!arrived) {
      const metres = Math.min(metresToGo, ...keys.map(([, each]) => each)) * Math.sqrt(keys.length);
      await ctx.hold(keys.map(([key]) => key), Math.min(40, Math.max(4, metres * FRAMES_A_METRE - 3)));
    }
    return { arrived, position, metresToGo };
  }

  const message = `Pip reaches ${gem ? `the ${stop}` : `x ${goalX}, z ${goalZ}`}`;
  await ctx.waitUntil(advance, ({ arrived }) => arrived, { frames: 360, message });
}
