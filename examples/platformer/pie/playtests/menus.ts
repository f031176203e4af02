// playtest_run: {"storage": {"best": 4200}}
// The title, the saved score and the pause menu.

import { isShown, placeOf, textOf } from "./lib/reading";

export async function run(ctx: PlaytestContext) {
  const walks = async () => {
    const from = await placeOf(ctx, "Hero");
    await ctx.hold("w", 30);
    return (await placeOf(ctx, "Hero")).z < from.z - 1;
  };

  ctx.assert((await textOf(ctx, "Best")) === "Best score 4200", "The title does not show the saved score.");
  ctx.assert(!(await walks()), "The hero walks behind the title.");
  await ctx.click("Play");
  ctx.assert(await walks(), "Play did not start the game.");

  await ctx.tap("escape");
  ctx.assert(ctx.paused && !(await walks()), "Escape did not pause the game.");
  await ctx.click("Resume");
  ctx.assert(await walks(), "Resume did not resume it.");
  ctx.assert(await ctx.events({ type: "sound", path: "pie/sounds/coin.wav" }), "The first coin made no sound.");

  await ctx.click("Pause");
  await ctx.click("Quit");
  await ctx.waitUntil(() => isShown(ctx, "Title"), Boolean, { frames: 10, message: "the title is back" });
  ctx.assert(ctx.storage.get("best") === 4200, "A game that was given up changed the best score.");
}
