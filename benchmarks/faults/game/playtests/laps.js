export async function run(ctx) {
  const laps = async () => (await ctx.inspect("Walker of a copy")).components.data?.laps;
  await ctx.waitUntil(laps, (count) => count >= 3, { every: 10, message: "three laps are walked" });
}
