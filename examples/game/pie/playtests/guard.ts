// By keys alone, Pip lets the guard see him, slips behind the wall, and waits for the guard to give up.

type Place = [x: number, z: number];
type Mind = { activePath: string[]; blackboard: { key: string; jsonValue: string }[] };

const WALL = { x: 8, halfLength: 1.8 };
const SOUTH_POST: Place = [7.5, 3];
const GUARD_RADIUS = 0.5;
const SIGHT = 6;
const FRAMES_A_METRE = 11;

export async function run(ctx: PlaytestContext) {
  await passesTheWall(ctx, "south");
  await reaches(ctx, SOUTH_POST, "the south post");
  await passesTheWall(ctx, "north");

  // Behind his back, Pip goes to the south side, and is seen when the guard comes round again.
  await runTo(ctx, [9, 6]);
  await runTo(ctx, [9, 2]);
  await begins(ctx, "Chase");
  await ctx.waitFrames(4);
  await ctx.screenshot();

  await runTo(ctx, [10.7, 2]);
  await runTo(ctx, [10.7, -1.2]);
  const { blackboard } = await begins(ctx, "Search");
  await checkThatTheWallHidesPip(ctx);
  await ctx.screenshot();

  // Pip makes off along the north side.
  await ctx.press("a");
  const [x, , z] = JSON.parse(blackboard.find(({ key }) => key === "lastSeen")!.jsonValue);
  await reaches(ctx, [x, z], "where he last saw Pip");
  await runTo(ctx, [3.5, -1.2]);
  await runTo(ctx, [3.5, 1]);
  await runTo(ctx, [0, 1]);

  await begins(ctx, "Patrol");
  await reaches(ctx, SOUTH_POST, "the south post again");
  await ctx.screenshot();
  ctx.assert((await ctx.inspect("Score")).components.data?.caught === 0, "Pip was caught.");
}

async function where(ctx: PlaytestContext, name: string): Promise<Place> {
  const [x, , z] = (await ctx.inspect(name)).position;
  return [x, z];
}

function apart(a: Place, b: Place) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** By one key, so the place must be nearly in line with Pip. */
async function runTo(ctx: PlaytestContext, [x, z]: Place) {
  const [fromX, fromZ] = await where(ctx, "Pip");
  const ways = Object.entries({ d: x - fromX, a: fromX - x, s: z - fromZ, w: fromZ - z });
  const [key, metres] = ways.sort((a, b) => b[1] - a[1])[0];
  await ctx.hold(key, Math.round(metres * FRAMES_A_METRE));
}

function begins(ctx: PlaytestContext, branch: string) {
  const read = () => ctx.call<Mind>("behavior_tree_status", { treeId: "guard" });
  const message = `the guard's tree is in its ${branch} branch`;
  return ctx.waitUntil(read, ({ activePath }) => activePath.includes(branch), { every: 3, message });
}

function reaches(ctx: PlaytestContext, place: Place, name: string) {
  const message = `the guard reaches ${name}`;
  return ctx.waitUntil(() => where(ctx, "Guard"), (at) => apart(at, place) < 0.6, { every: 5, message });
}

async function passesTheWall(ctx: PlaytestContext, going: "north" | "south") {
  const isPast = ([, z]: Place) => (going === "south" ? z > 0 : z < 0);
  const message = `the guard is ${going} of the wall`;
  const [x] = await ctx.waitUntil(() => where(ctx, "Guard"), isPast, { every: 5, message });
  ctx.assert(Math.abs(x - WALL.x) > WALL.halfLength + GUARD_RADIUS, `The guard crossed the wall's line at x ${x}.`);
}

async function checkThatTheWallHidesPip(ctx: PlaytestContext) {
  const [guard, pip] = [await where(ctx, "Guard"), await where(ctx, "Pip")];
  ctx.assert(apart(guard, pip) < SIGHT, "Pip is only out of range.");
  const line = { origin: [guard[0], 0.7, guard[1]], to: [pip[0], 0.7, pip[1]], ignore: ["Guard", "Pip"] };
  const { object } = await ctx.call("scene_raycast", line);
  ctx.assert(object?.path.startsWith("Wall/"), "The wall is not between them.");
}
