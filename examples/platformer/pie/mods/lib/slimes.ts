// Each object with the tag "slime" gets a behavior tree of its own, so a new one needs no code.

import { sound } from "./sound";

const PATROL_SPEED = 1.6;
const CHASE_SPEED = 3.2;
const TERRITORY = 5;

/** It goes to and fro along its `data.patrol`, and chases the hero near the middle of that. */
function treeOf(slime: Handle) {
  const along = (part: number) => [...slime.position].map((from, axis) => from + slime.data.patrol[axis] * part);
  const go = (target: string | number[], speed: number) => ({
    type: "action",
    action: "scene.move_to",
    args: { object: slime.id, target, speed },
  });
  const rest = { type: "wait", seconds: 0.8 };
  const bite = { type: "action", action: "slime.bite" };
  const chase = {
    type: "condition",
    name: "Chase",
    action: "scene.distance",
    args: { object: "Hero", target: along(0.5), within: TERRITORY },
    intervalSeconds: 0.2,
    stopsOnChange: "immediate_restart",
    child: { type: "sequence", children: [go("Hero", CHASE_SPEED), bite, go(along(0), PATROL_SPEED), rest] },
  };
  const patrol = {
    type: "sequence",
    name: "Patrol",
    children: [go(along(1), PATROL_SPEED), rest, go(along(0), PATROL_SPEED), rest],
  };
  return { type: "selector", children: [chase, patrol] };
}

export class Slimes {
  static async wake(api: ModApi, bite: () => void) {
    api.registerAction({ name: "slime.bite", description: "Hurt the hero.", execute: bite });
    const all = new Map<Handle, Handle>();
    for (const slime of await api.findAll({ tag: "slime" })) {
      all.set(slime, await api.find(`${slime.path}/Body`));
      await api.call("behavior_tree_create", { treeId: slime.name, root: treeOf(slime), start: true });
    }
    return new Slimes(api, all);
  }

  constructor(
    private api: ModApi,
    /** With the body of each, which wobbles. */
    readonly all: Map<Handle, Handle>,
  ) {}

  update() {
    for (const [slime, body] of this.all) {
      const isChasing = Math.hypot(slime.velocity.x, slime.velocity.z) > PATROL_SPEED + 0.5;
      const stretch = 0.1 * Math.sin(this.api.time * (isChasing ? 16 : 7));
      body.scale.set(1.3 - stretch, 1.05 + stretch, 1.3 - stretch);
      slime.text = isChasing ? "!" : "";
    }
  }

  squash(slime: Handle) {
    this.all.delete(slime);
    this.api.call("behavior_tree_stop", { treeId: slime.name });
    sound(this.api, "hit");
    slime.burst({ count: 30, color: "#f0479c", size: 0.45, endSize: 0, speed: 6, gravity: 12 });
    slime.destroy();
  }
}
