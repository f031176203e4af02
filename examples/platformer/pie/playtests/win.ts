// Wins both levels from the title menu, by a player's input alone.

import { type Place, placeOf, textOf } from "./lib/reading";

export async function run(ctx: PlaytestContext) {
  await ctx.click("Play");
  await crossTheMeadows(ctx);
  ctx.assert((await textOf(ctx, "Result heading")) === "Star found!", "The first star did not end its level.");
  await ctx.waitSeconds(1);
  await ctx.click("Continue");
  await ctx.waitUntil(() => ctx.level === "ruins");

  await crossTheRuins(ctx);
  ctx.assert((await textOf(ctx, "Result heading")) === "You win!", "The second star did not win the game.");
  await ctx.waitSeconds(1);
  const best = ctx.storage.get<number>("best");
  ctx.assert((await textOf(ctx, "Result lines")).includes(`Score ${best}`), "The score was not saved as the best.");
  await ctx.click("Continue");
  await ctx.waitUntil(() => ctx.level === "main");
  ctx.assert((await textOf(ctx, "Best")) === `Best score ${best}`, "The title does not show the best score.");
}

async function crossTheMeadows(ctx: PlaytestContext) {
  for (const stop of ["Step 1", "Step 2", "Step 3", "Orchard flag"]) await ctx.walkTo(stop);
  await ride(ctx, "Ferry", [2, 2, -42], ({ z }) => [z > -46, z < -54.5]);
  await ctx.walkTo("Bank flag");
  // walkTo does not know what the mod makes of a spring, so this hop is by the keys.
  await ctx.walkTo([-0.4, 2, -65.2]);
  await ctx.hold(["w", "space"], 22);
  await ctx.waitUntil(
    () => placeOf(ctx, "Hero"),
    ({ y }) => y > 6,
    { frames: 120, message: "the spring throws" },
  );
  await ctx.hold("w", 50);
  for (const stop of ["Lookout flag", "Star"]) await ctx.walkTo(stop);
}

async function crossTheRuins(ctx: PlaytestContext) {
  for (const stop of ["Garden flag", "Gate flag", "Switch"]) await ctx.walkTo(stop, { avoid: "hazard" });
  await ctx.walkTo("Keep flag");
  await ride(ctx, "Lift", [0, 1.5, -76], ({ y }) => [y < 1.4, y > 7.6]);
  await ctx.walkTo("Star");
}

/** walkTo can catch a raft by itself, as it does the Glider. Telling it when to board saves it seconds of searching. */
async function ride(ctx: PlaytestContext, raft: string, dock: Triple, isAtEnds: (place: Place) => [boolean, boolean]) {
  const reaches = (end: number) =>
    ctx.waitUntil(async () => isAtEnds(await placeOf(ctx, raft))[end], Boolean, { every: 6, message: `${raft} docks` });
  await ctx.walkTo(dock);
  await reaches(0);
  await ctx.walkTo(raft);
  await reaches(1);
}
