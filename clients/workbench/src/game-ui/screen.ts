/** What a scene shows on the screen, and in which order. The rules are those of pie_host_world.screen. */

import { signal } from "@preact/signals";
import { type Box3, type Camera, type Matrix4, Vector3 } from "three";
import type { Mirror } from "../scene/mirror";
import type { SceneObject } from "../scene/objects";
import { isPlate, type Placement, SCREEN_KINDS } from "./values";

const MAX_SHOWN = 200;

/** One component on the screen. */
export interface Shown {
  item: SceneObject;
  kind: (typeof SCREEN_KINDS)[number];
  values: Placement;
}

/** What floats over one object, from the bottom up, and where its foot is in the picture, from 0 to 1. */
export interface Pile {
  key: string;
  x: number;
  y: number;
  parts: readonly Shown[];
}

/** The objects as they are drawn. */
export interface Drawn {
  transforms: { get(id: string): { matrix: Matrix4; shown: boolean } | undefined };
  meshes: { boundsOf(id: string): Box3 };
}

function partsOf(item: SceneObject): Shown[] {
  return SCREEN_KINDS.flatMap((kind) => {
    const values = item.components[kind];
    return values ? { item, kind, values } : [];
  });
}

function compare(a: readonly number[], b: readonly number[]): number {
  const at = a.findIndex((each, index) => each !== b[index]);
  return at < 0 || at >= b.length ? a.length - b.length : (a[at] ?? 0) - (b[at] ?? 0);
}

export class GameScreen {
  /** From the back to the front. */
  readonly fixed = signal<readonly Shown[]>([]);
  readonly piles = signal<readonly Pile[]>([]);
  readonly dispose: () => void;

  private readonly owners = new Map<string, SceneObject>();
  private followers = new Map<string, { target: string; above?: number; parts: Shown[] }>();
  private stale = true;
  private outline = -1;

  constructor(private readonly mirror: Mirror) {
    this.note(mirror.objects.keys());
    this.dispose = mirror.listen((ids) => this.note(ids));
  }

  /** Call it with each picture, so that the two agree. */
  update(camera: Camera, drawn: Drawn): void {
    if (this.stale || this.outline !== this.mirror.outline.peek()) this.restack();
    const piles = [...this.followers].flatMap(([key, { target, above, parts }]) => {
      const head = this.headOf(target, above, drawn)?.project(camera);
      const inView = head && Math.abs(head.z) < 1 && Math.max(Math.abs(head.x), Math.abs(head.y)) < 1.2;
      return inView ? { key, x: (1 + head.x) / 2, y: (1 - head.y) / 2, parts } : [];
    });
    if (piles.length || this.piles.peek().length) this.piles.value = piles.slice(0, MAX_SHOWN);
  }

  private note(ids: Iterable<string>): void {
    for (const id of ids) {
      const [old, item] = [this.owners.get(id), this.mirror.objects.get(id)];
      if (old?.components === item?.components) continue;
      if (item && SCREEN_KINDS.some((kind) => item.components[kind])) this.owners.set(id, item);
      else if (!this.owners.delete(id)) continue;
      this.stale = true;
    }
  }

  private restack(): void {
    [this.stale, this.outline] = [false, this.mirror.outline.peek()];
    const shown = [...this.owners.keys()]
      .flatMap((id) => this.withDepths(id))
      .sort((a, b) => compare(a.depth, b.depth));
    this.fixed.value = shown.filter(({ values }) => !values.follow).slice(0, MAX_SHOWN);
    this.followers = new Map();
    for (const part of shown.sort((a, b) => Number(a.kind !== "bar") - Number(b.kind !== "bar"))) {
      const { follow, above } = part.values;
      const target = follow && this.idOf(follow);
      if (!target) continue;
      const key = `${target} ${above}`;
      const pile = this.followers.get(key) ?? { target, above, parts: [] };
      pile.parts.push(part);
      this.followers.set(key, pile);
    }
  }

  private withDepths(id: string): (Shown & { depth: number[] })[] {
    const lineage = this.mirror.lineage(id);
    const [item, ...ancestors] = lineage;
    if (!item || lineage.some((each) => !each.active)) return [];
    const orderOf = (each: SceneObject) => {
      const orders = partsOf(each).map(({ values }) => values.order ?? 0);
      return orders.length ? Math.max(...orders) : 0;
    };
    const inherited = ancestors.reduce((sum, each) => sum + orderOf(each), 0);
    const place = lineage.reverse().flatMap((each) => [this.tierOf(each), each.order]);
    return partsOf(item)
      .filter(({ values }) => values.enabled !== false)
      .map((part) => ({ ...part, depth: [inherited + (part.values.order ?? 0), ...place] }));
  }

  private tierOf(item: SceneObject): number {
    const { image } = item.components;
    if (!image || partsOf(item).length > 1 || this.mirror.childIds(item.id).size) return 2;
    return isPlate(image) ? 0 : 1;
  }

  /** A scene keeps an id, but a file that was written by hand may have a name. */
  private idOf(target: string): string | undefined {
    if (this.mirror.objects.has(target)) return target;
    const name = target.toLowerCase();
    for (const item of this.mirror.objects.values()) if (item.name.toLowerCase() === name) return item.id;
  }

  private headOf(id: string, above: number | undefined, drawn: Drawn): Vector3 | undefined {
    const placed = drawn.transforms.get(id);
    if (!placed?.shown) return;
    const point = new Vector3().setFromMatrixPosition(placed.matrix);
    if (above !== undefined) return point.setY(point.y + above);
    let top = -Infinity;
    for (const each of this.mirror.subtree([id])) top = Math.max(top, drawn.meshes.boundsOf(each).max.y);
    return Number.isFinite(top) ? point.setY(top) : point;
  }
}
