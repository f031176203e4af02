/* What a task's `playtest` runs inside. It is the body of `run`, and has these functions beside `ctx`.
   All that is before it is joined into one line, so that a failure's line number is the body's own. */

export async function run(ctx) {
  const at = async (target) => (await ctx.inspect(target)).worldPosition;
  const apart = (a, b) => Math.hypot(a[0] - b[0], a[2] - b[2]);
  const put = (target, position) => ctx.edit({ action: "update", target, position });
  const text = async (target) => (await ctx.inspect(target)).components.text.text;
  const present = async (name) => {
    const { results } = await ctx.query({ name });
    return results.length > 0 && (await ctx.inspect(results[0].id)).activeInHierarchy;
  };
  await (async ({ at, apart, put, text, present }) => {
    // BODY
  })({ at, apart, put, text, present });
}
