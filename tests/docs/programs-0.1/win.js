// pie/playtests/win.js
export async function run(ctx) {
  await ctx.hold("d", 30);
  await ctx.press("w");
  const text = async () => (await ctx.inspect("Score")).components.text.text;
  await ctx.waitUntil(text, (value) => value === "You win!", { frames: 300, message: "the game is won" });
  ctx.assert((await ctx.events({ type: "trigger", object: "Coin" })).length > 0, "Nobody touched the coin.");
}
