export type Place = { x: number; y: number; z: number };

export async function textOf(ctx: PlaytestContext, name: string): Promise<string> {
  return (await ctx.inspect(name)).components.text?.text;
}

export async function isShown(ctx: PlaytestContext, name: string) {
  return (await ctx.inspect(name)).activeInHierarchy;
}

export async function placeOf(ctx: PlaytestContext, name: string): Promise<Place> {
  const [x, y, z] = (await ctx.inspect(name)).worldPosition;
  return { x, y, z };
}
