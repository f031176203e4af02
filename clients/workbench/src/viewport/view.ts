/** The live picture on a canvas. It draws only when something has changed. */

import { batch, effect, signal, untracked } from "@preact/signals";
import { type Camera, Raycaster, Vector2, Vector3 } from "three";
import { messageOf, onEvent } from "../host";
import { whyReadOnly, workPoint } from "../scene/edits";
import type { SceneObject } from "../scene/objects";
import { game } from "../scene/provider";
import { frameRequests, inspected, selectedIds } from "../scene/selection";
import { mirror, readAsset } from "../scene/watch";
import { toast } from "../ui";
import { Eye } from "./eye";
import { Gizmo } from "./gizmo";
import { Pacer } from "./pacer";
import { Painter } from "./painter";
import { Scenery } from "./scenery";
import { showGrid, tool, wantsGameCamera } from "./settings";

const MAX_MARKERS = 64;
const FEW_OBJECTS = 5;
const ROOM_AROUND_FEW = 1.7;

/** An object with nothing to draw, and where it is in the picture, from 0 to 1. */
export interface Marker {
  item: SceneObject;
  x: number;
  y: number;
}

export class View {
  readonly texts = signal<readonly SceneObject[]>([]);
  readonly markers = signal<readonly Marker[]>([]);
  readonly hasCamera = signal(false);
  readonly contextLost = signal(false);
  /** What is on the canvas is not yet the whole scene. */
  readonly busy = signal(true);
  readonly eye: Eye;

  private readonly scenery: Scenery;
  private readonly painter: Painter;
  private readonly gizmo: Gizmo;
  private readonly pacer = new Pacer(() => batch(() => this.draw()));
  private readonly redraw = this.pacer.request;
  private readonly ending: (() => void)[];
  private camera: Camera;
  private size = { width: 0, height: 0 };
  private dragging = false;
  private framing: "afresh" | "selection" | undefined;
  private framed: { level?: string; objects: number } = { objects: 0 };
  /** Until the user takes the camera or selects something, it keeps what the agent builds in view. */
  private unattended = true;

  /** Throws if the browser has no WebGL 2. */
  constructor(private readonly canvas: HTMLCanvasElement) {
    this.scenery = new Scenery(mirror, readAsset, (asset, failure) => {
      if (failure) toast(`The model ${asset} cannot be shown. ${messageOf(failure)}`, "warning");
      else if (this.unattended) this.framing ??= "afresh";
      this.redraw();
    });
    this.painter = new Painter(canvas, this.scenery);
    this.eye = new Eye(canvas);
    this.camera = this.eye.own;
    this.gizmo = new Gizmo(this.eye.own, canvas);
    this.ending = [...this.followCanvas(), ...this.followScene()];
  }

  /** The pointer is on one of the gizmo's handles. */
  get onGizmo(): boolean {
    return this.gizmo.controls.enabled && this.gizmo.controls.axis !== null;
  }

  pick({ offsetX, offsetY }: MouseEvent): string | undefined {
    const { clientWidth, clientHeight } = this.canvas;
    const raycaster = new Raycaster();
    raycaster.setFromCamera(
      new Vector2((2 * offsetX) / clientWidth - 1, 1 - (2 * offsetY) / clientHeight),
      this.camera,
    );
    return this.scenery.drawing.pick(raycaster);
  }

  dispose(): void {
    for (const end of this.ending) end();
    this.pacer.stop();
    this.eye.controls.dispose();
    this.gizmo.controls.dispose();
    this.painter.dispose();
  }

  private followCanvas(): (() => void)[] {
    const { canvas, eye, gizmo, redraw } = this;
    const stop = new AbortController();
    const sizes = new ResizeObserver(() => {
      this.size = { width: canvas.clientWidth, height: canvas.clientHeight };
      redraw();
    });
    const onContext = ({ type }: Event) => {
      this.contextLost.value = type === "webglcontextlost";
      this.painter.castShadowsAgain();
      redraw();
    };
    sizes.observe(canvas);
    canvas.addEventListener("webglcontextlost", onContext, { signal: stop.signal });
    canvas.addEventListener("webglcontextrestored", onContext, { signal: stop.signal });
    eye.controls.addEventListener("change", redraw);
    eye.controls.addEventListener("start", () => (this.unattended = false));
    const onPointer = ({ buttons }: PointerEvent) => {
      if (this.dragging && !buttons) redraw();
      this.dragging = buttons !== 0;
    };
    canvas.addEventListener("pointermove", onPointer, { signal: stop.signal });
    canvas.addEventListener("pointerup", onPointer, { signal: stop.signal });
    gizmo.controls.addEventListener("change", redraw);
    gizmo.controls.addEventListener("dragging-changed", ({ value }) => (eye.controls.enabled = !value));
    return [() => sizes.disconnect(), () => stop.abort()];
  }

  private followScene(): (() => void)[] {
    let requests = frameRequests.peek();
    return [
      mirror.listen((ids) => {
        this.scenery.placement.invalidate(ids);
        this.redraw();
      }),
      onEvent(["resync", "worker_changed", "engines_changed"], () => {
        this.scenery.retryModels();
        if (this.scenery.placement.behind) this.redraw();
      }),
      effect(() => {
        for (const setting of [showGrid, tool, wantsGameCamera, game, whyReadOnly, mirror.level]) setting.value;
        if (selectedIds.value.size) this.unattended = false;
        if (frameRequests.value !== requests) this.framing = "selection";
        requests = frameRequests.value;
        untracked(this.redraw);
      }),
    ];
  }

  /** Returns whether a game will have it draw again at once. */
  private draw(): boolean {
    const { scenery, eye, gizmo, painter } = this;
    const { width, height } = this.size;
    if (mirror.loading || !width || !height) return false;
    eye.own.aspect = width / height;
    if (scenery.placement.behind) painter.castShadowsAgain();
    if (!scenery.catchUp(selectedIds.value)) {
      this.redraw();
      return false;
    }
    this.frameIfDue();
    const [oldest] = scenery.having("camera");
    const lens = wantsGameCamera.value ? oldest : undefined;
    const editing = !lens && game.value !== "running";
    const held = editing && !whyReadOnly.value && selectedIds.value.size === 1 ? inspected.value : undefined;
    this.camera = eye.through(lens);
    eye.controls.enabled = !lens && !gizmo.controls.dragging;
    gizmo.hold(held, scenery.placement.get(held?.parent ?? "")?.matrix, tool.value);
    painter.paint({
      width,
      height,
      inMotion: this.dragging || game.value === "running",
      camera: this.camera,
      focus: eye.focusOf(this.camera),
      background: lens?.item.components.camera?.background,
      grid: showGrid.value && !lens,
      overlay: held && gizmo.scene,
    });
    this.hasCamera.value = !!oldest;
    this.busy.value = scenery.shapes.loading || mirror.level.value === undefined;
    this.tellOverlays(editing);
    return game.value === "running";
  }

  private frameIfDue(): void {
    const [level, objects] = [mirror.level.value, mirror.objects.size];
    const another = level !== undefined && level !== this.framed.level;
    if (another) this.unattended = true;
    if (another || (this.unattended && game.value === "stopped" && objects > this.framed.objects))
      this.framing = "afresh";
    this.framed = { level: level ?? this.framed.level, objects };
    const afresh = this.framing === "afresh";
    const arriving = this.scenery.shapes.loading || [...selectedIds.value].some((id) => !mirror.objects.has(id));
    if (!this.framing || (!afresh && arriving)) return;
    const subject = afresh ? new Set<string>() : selectedIds.value;
    const few = subject.size > 0 || objects < FEW_OBJECTS;
    this.eye.frame(this.scenery.boxesOf(subject), afresh, few ? ROOM_AROUND_FEW : 1);
    this.framing = undefined;
  }

  private tellOverlays(editing: boolean): void {
    const { scenery } = this;
    const texts = scenery.having("text").map((each) => each.item);
    const old = this.texts.value;
    if (texts.length !== old.length || texts.some((item, at) => item.components !== old[at]?.components)) {
      this.texts.value = texts;
    }
    const marked = editing ? new Set([...scenery.having("camera"), ...scenery.having("light")]) : [];
    const markers = [...marked].slice(0, MAX_MARKERS).flatMap(({ item, matrix }) => {
      const { x, y, z } = new Vector3().setFromMatrixPosition(matrix).project(this.camera);
      return Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) < 1 ? { item, x: (1 + x) / 2, y: (1 - y) / 2 } : [];
    });
    if (markers.length || this.markers.value.length) this.markers.value = markers;
    const { x, z } = this.eye.controls.target;
    workPoint.value = [Math.round(x), 0, Math.round(z)];
  }
}
