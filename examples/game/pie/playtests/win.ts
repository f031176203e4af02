// Collects every gem with nothing but the keys, and then restarts.

type Spot = [x: number, z: number];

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
  [0, -2.4],
  "East sweeper gem",
  "North meadow gem",
  [5, -1],
  [5, 1],
  "South meadow gem",
];

export async function run(ctx: PlaytestContext) {
  for (const stop of ROUTE) await walkTo(ctx, stop);
  await ctx.release("w", "a", "s", "d");

  const { won } = await score(ctx);
  ctx.assert(won, "Pip has been to every gem, but the game is not won.");
  const { components } = await ctx.inspect("Banner");
  ctx.assert(components.text.text.startsWith("You win"), `The banner says "${components.text.text}".`);
  await ctx.waitSeconds(1.5);

  await ctx.tap("r");
  await ctx.waitUntil(() => score(ctx), ({ collected }) => collected === 0, { frames: 5, message: "the round restarts" });
}

async function score(ctx: PlaytestContext) {
  return (await ctx.inspect("Score")).components.data;
}

/** Looks and steers ten times a second, as a player might. */
async function walkTo(ctx: PlaytestContext, stop: string | Spot) {
  async function steer() {
    const [pip, gem] = await Promise.all([ctx.inspect("Pip"), typeof stop === "string" ? ctx.inspect(stop) : null]);
    const goal = gem ? [gem.position[0], gem.position[2]] : (stop as Spot);
    const [x, z] = [goal[0] - pip.position[0], goal[1] - pip.position[2]];
    const keys = { a: x < -0.3, d: x > 0.3, w: z < -0.3, s: z > 0.3 };
    const those = (wanted: boolean) => Object.entries(keys).flatMap(([key, down]) => (down === wanted ? [key] : []));
    await ctx.input({ down: those(true), up: those(false) });
    return { pip: pip.position, metresToGo: Math.hypot(x, z), collected: gem ? !gem.active : undefined };
  }
  const message = `Pip reaches ${typeof stop === "string" ? `the ${stop}` : `x ${stop[0]}, z ${stop[1]}`}`;
  await ctx.waitUntil(steer, (now) => now.collected ?? now.metresToGo < 0.6, { frames: 480, every: 6, message });
}
