// stairs.ts, in the project's folder
export async function run(ctx, args: { steps: number }) {
  for (let step = 0; step < args.steps; step++) {
    await ctx.edit({ action: "create", primitive: "cube", name: `Step ${step}`, position: [step, step / 2, 0] });
    await ctx.nextFrame();
  }
  return { frames: ctx.frame };
}
