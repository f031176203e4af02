/** All that the mirror's objects come to in three.js, kept up to date a slice at a time. */

import { Box3, Vector3 } from "three";
import type { Mirror } from "../scene/mirror";
import { byAge, ifEnabled } from "../scene/objects";
import { Drawing } from "./drawing";
import { type Placed, Placement } from "./placement";
import { Shapes } from "./shapes";

const SLICE_OBJECTS = 500;
const SLICE_MS = 12;
const POINT_SIZE = new Vector3(2, 2, 2);

type Role = "light" | "camera" | "text";

export class Scenery {
  readonly placement: Placement;
  readonly shapes: Shapes;
  readonly drawing: Drawing;
  /** The selection again, with all under it. */
  readonly highlight: Drawing;
  private readonly roles: Record<Role, Map<string, Placed>> = { light: new Map(), camera: new Map(), text: new Map() };
  private selected: ReadonlySet<string> = new Set();
  private highlighted: ReadonlySet<string> = new Set();
  private outline = -1;

  constructor(
    private readonly mirror: Mirror,
    read: (asset: string) => Promise<ArrayBuffer>,
    onModel: (asset: string, failure?: unknown) => void,
  ) {
    this.placement = new Placement(mirror);
    this.shapes = new Shapes(read, (asset, failure) => {
      if (!failure) this.placement.invalidate(this.idsFrom((each) => each === asset));
      this.outline = -1; // An engine renames a model whenever it changes, and the old one can then be freed.
      onModel(asset, failure);
    });
    this.drawing = new Drawing(this.shapes, this.placement);
    this.highlight = new Drawing(this.shapes, this.placement);
  }

  /** Those that are shown and enabled, oldest first. */
  having(role: Role): Placed[] {
    return [...this.roles[role].values()].sort((a, b) => byAge(a.item, b.item));
  }

  retryModels(): void {
    const failed = this.shapes.forgetFailures();
    if (failed.size) this.placement.invalidate(this.idsFrom((asset) => failed.has(asset)));
  }

  /** Returns whether it is up to date. If not, it has stopped so as to leave the page some time. */
  catchUp(selected: ReadonlySet<string>): boolean {
    const { placement, mirror } = this;
    const reshaped = this.outline !== mirror.outline.peek();
    if (reshaped || selected !== this.selected) this.select(selected);
    for (const until = performance.now() + SLICE_MS; placement.behind && performance.now() < until; ) {
      placement.catchUp(SLICE_OBJECTS, (id, placed) => this.put(id, placed));
    }
    if (placement.behind) return false;
    this.drawing.finish();
    this.highlight.finish();
    if (reshaped) this.shapes.keepOnly(new Set([...mirror.objects.values()].map((it) => it.components.source?.asset)));
    this.outline = mirror.outline.peek();
    return true;
  }

  /** Of these objects and all under them, or with none, of everything. What has no mesh gets a box where it is. */
  boxesOf(ids: ReadonlySet<string>): Box3[] {
    const wanted = ids.size ? this.mirror.subtree(ids) : this.drawing.ids;
    const boxes = [...wanted].map((id) => this.drawing.boundsOf(id)).filter((box) => !box.isEmpty());
    if (boxes.length) return boxes;
    return [...ids]
      .flatMap((id) => this.placement.get(id) ?? [])
      .map(({ matrix }) => new Box3().setFromCenterAndSize(new Vector3().setFromMatrixPosition(matrix), POINT_SIZE));
  }

  private idsFrom(wanted: (asset: string) => boolean): string[] {
    return [...this.mirror.objects.values()]
      .filter(({ components: { source } }) => source && wanted(source.asset))
      .map((item) => item.id);
  }

  private select(selected: ReadonlySet<string>): void {
    const [old, now] = [this.highlighted, this.mirror.subtree(selected)];
    for (const id of old) if (!now.has(id)) this.highlight.set(id, undefined);
    for (const id of now) if (!old.has(id)) this.highlight.set(id, this.placement.get(id));
    [this.selected, this.highlighted] = [selected, now];
  }

  private put(id: string, placed: Placed | undefined): void {
    this.drawing.set(id, placed);
    if (this.highlighted.has(id)) this.highlight.set(id, placed);
    for (const role of ["light", "camera", "text"] as const) {
      if (placed?.shown && ifEnabled(placed.item.components[role])) this.roles[role].set(id, placed);
      else this.roles[role].delete(id);
    }
  }
}
