import type { Ctx } from "./ctx";

/** Raises a ring of pillars, one a frame. If anything fails, it leaves nothing behind. */
export async function run(ctx: Ctx, { count = 8, radius = 4 }: { count?: number; radius?: number }) {
  try {
    const [ring] = (await ctx.edit({ action: "create", name: "Ring" })).objects;
    for (let index = 0; index < count; index++) {
      const angle = (2 * Math.PI * index) / count;
      await ctx.edit({
        action: "create",
        name: `Pillar ${index + 1}`,
        primitive: "cylinder",
        parent: ring,
        position: [radius * Math.cos(angle), 1.5, radius * Math.sin(angle)],
        scale: [0.5, 3, 0.5],
      });
      await ctx.nextFrame();
    }
    return { pillars: (await ctx.inspect(ring)).childCount };
  } catch (error) {
    await ctx.rollback();
    throw error;
  }
}
