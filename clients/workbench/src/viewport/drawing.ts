/** The meshes that show a set of objects. */

import { Bone, Box3, Color, DetachedBindMode, Group, Matrix4, type Raycaster, Skeleton, SkinnedMesh } from "three";
import { type Components, ifEnabled } from "../scene/objects";
import { Batch } from "./batch";
import { castsShadow, dressed, finishOf, type Tintable, tintOf } from "./looks";
import type { Placed, Placement } from "./placement";
import type { Shape, Shapes } from "./shapes";

type Skinned = SkinnedMesh<Shape["geometry"], Tintable>;

interface Figure {
  placed: Placed;
  components: Components;
  shapes: Shape[];
  mirrored: boolean;
  rigid: { shape: Shape; key: string; batch: Batch; color: Color }[];
  skinned: Skinned[];
}

const box = new Box3();

export class Drawing {
  readonly root = new Group();
  private readonly figures = new Map<string, Figure>();
  private readonly batches = new Map<string, Batch>();
  private readonly emptied = new Set<string>();
  private readonly skinned = new Map<Skinned, { id: string; joints: string[] }>();

  constructor(
    private readonly shapes: Shapes,
    private readonly placement: Placement,
  ) {}

  get ids(): Iterable<string> {
    return this.figures.keys();
  }

  get empty(): boolean {
    return this.figures.size === 0;
  }

  set(id: string, placed: Placed | undefined): void {
    const shapes = placed?.shown ? this.shapes.of(placed.item) : [];
    const mirrored = !!placed && placed.matrix.determinant() < 0;
    let figure = this.figures.get(id);
    const same = figure?.shapes === shapes && figure.placed === placed && figure.mirrored === mirrored;
    if (figure && !(same && figure.components === placed?.item.components)) {
      this.remove(id, figure);
      figure = undefined;
    }
    if (!placed || !shapes.length) return;
    figure ??= this.add(id, placed, shapes, mirrored);
    for (const { batch, color } of figure.rigid) batch.set(id, placed.matrix, color);
  }

  /** To be called once every changed object has been set. */
  finish(): void {
    for (const key of this.emptied) {
      const batch = this.batches.get(key);
      if (batch?.ids.length === 0 && this.batches.delete(key)) batch.dispose();
    }
    this.emptied.clear();
    for (const [mesh, { id, joints }] of this.skinned) {
      const { bones, boneInverses } = mesh.skeleton;
      const poses = joints.map((joint) => this.placement.get(joint)?.matrix);
      const atRest = poses.includes(undefined) && this.placement.get(id)?.matrix;
      bones.forEach((bone, at) => {
        if (!atRest) bone.matrixWorld.copy(poses[at] ?? bone.matrix);
        else
          bone.matrixWorld
            .copy(boneInverses[at] ?? bone.matrix)
            .invert()
            .premultiply(atRest);
      });
    }
  }

  /** The id of the nearest object along a ray. */
  pick(raycaster: Raycaster): string | undefined {
    for (const mesh of this.skinned.keys()) mesh.computeBoundingSphere();
    const [hit] = raycaster.intersectObjects(this.root.children, false);
    for (const batch of this.batches.values()) if (batch.mesh === hit?.object) return batch.ids[hit.instanceId ?? 0];
    for (const [mesh, { id }] of this.skinned) if (mesh === hit?.object) return id;
    return undefined;
  }

  boundsOf(id: string): Box3 {
    const bounds = new Box3();
    const figure = this.figures.get(id);
    if (!figure) return bounds;
    for (const { geometry } of figure.rigid.map((part) => part.shape)) {
      if (!geometry.boundingBox) geometry.computeBoundingBox();
      bounds.union(box.copy(geometry.boundingBox ?? bounds).applyMatrix4(figure.placed.matrix));
    }
    for (const mesh of figure.skinned) bounds.union(box.setFromObject(mesh, true));
    return bounds;
  }

  clear(): void {
    for (const [id, figure] of this.figures) this.remove(id, figure);
    this.finish();
  }

  private add(id: string, placed: Placed, shapes: Shape[], mirrored: boolean): Figure {
    const { components } = placed.item;
    const values = ifEnabled(components.material);
    const inverseBinds = this.shapes.inverseBindsOf(placed.item);
    const figure: Figure = { placed, components, shapes, mirrored, rigid: [], skinned: [] };
    for (const shape of shapes) {
      const color = tintOf(shape.material, values, new Color());
      if (inverseBinds && components.skin && shape.geometry.hasAttribute("skinWeight")) {
        const mesh = skinnedMesh(shape, dressed(shape.material, values), inverseBinds);
        mesh.material.color.copy(color);
        this.root.add(mesh);
        this.skinned.set(mesh, { id, joints: components.skin.joints });
        figure.skinned.push(mesh);
        continue;
      }
      const key = `${shape.geometry.id}/${shape.material.uuid}/${mirrored}/${finishOf(values)}`;
      const batch =
        this.batches.get(key) ?? new Batch(this.root, shape.geometry, dressed(shape.material, values), mirrored);
      this.batches.set(key, batch);
      figure.rigid.push({ shape, key, batch, color });
    }
    this.figures.set(id, figure);
    return figure;
  }

  private remove(id: string, figure: Figure): void {
    this.figures.delete(id);
    for (const { key, batch } of figure.rigid) {
      batch.delete(id);
      if (!batch.ids.length) this.emptied.add(key);
    }
    for (const mesh of figure.skinned) {
      this.skinned.delete(mesh);
      mesh.removeFromParent().material.dispose();
      mesh.skeleton.dispose();
    }
  }
}

/** glTF places a skinned mesh by its joints alone, so it stays at the origin and its bones are in the world. */
function skinnedMesh({ geometry }: Shape, material: Tintable, inverseBinds: Matrix4[]): Skinned {
  const mesh = new SkinnedMesh(geometry, material);
  const bones = inverseBinds.map(() => new Bone());
  mesh.bindMode = DetachedBindMode;
  mesh.bind(new Skeleton(bones, inverseBinds), new Matrix4());
  mesh.frustumCulled = false;
  mesh.castShadow = castsShadow(material);
  mesh.receiveShadow = true;
  return mesh;
}
