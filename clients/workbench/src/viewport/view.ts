import { batch, effect, signal, untracked } from "@preact/signals";
import { type Camera, Raycaster, Vector2, Vector3 } from "three";
import { GameScreen } from "../game-ui/screen";
import { messageOf, onEvent } from "../host";
import { whyReadOnly, workPoint } from "../scene/edits";
import type { SceneObject } from "../scene/objects";
import { game } from "../scene/provider";
import { frameRequests, inspected, selectedIds } from "../scene/selection";
import { gameSounds } from "../scene/sounds";
import { mirror } from "../scene/watch";
import { toast } from "../ui";
import { CameraStart } from "./camera-start";
import { Cameras } from "./cameras";
import { Colliders } from "./colliders";
import { FrameScheduler } from "./frame-scheduler";
import { Gizmo } from "./gizmo";
import { Renderer } from "./renderer";
import { SceneGraph } from "./scene-graph";
import { showColliders, showGrid, tool, wantsGameCamera } from "./settings";

const MAX_MARKERS = 64;
const MARKED = ["camera", "light", "particles"] as const;
const FEW_OBJECTS = 5;
const ROOM_AROUND_FEW = 1.7;

/** An object with nothing to draw, and where it is in the picture, from 0 to 1. */
export interface Marker {
  item: SceneObject;
  x: number;
  y: number;
}

/** The live picture on a canvas. It draws only when something has changed. */
export class View {
  readonly screen = new GameScreen(mirror);
  readonly markers = signal<readonly Marker[]>([]);
  readonly hasCamera = signal(false);
  readonly contextLost = signal(false);
  /** Whether the canvas does not yet show the whole scene. */
  readonly busy = signal(true);
  readonly cameras: Cameras;

  private readonly graph = new SceneGraph((asset, failure) => {
    if (failure) toast(`${asset} cannot be shown. ${messageOf(failure)}`, "warning");
    else if (this.autoFraming && asset.endsWith(".glb")) this.framing ??= "afresh";
    this.redraw();
  });
  private readonly colliders = new Colliders(this.graph);
  private readonly renderer: Renderer;
  private readonly gizmo: Gizmo;
  private readonly scheduler = new FrameScheduler(() => batch(() => this.draw()));
  private readonly redraw = this.scheduler.request;
  private readonly cameraStart = new CameraStart(this.redraw);
  private readonly disposers: (() => void)[];
  private camera: Camera;
  private size = { width: 0, height: 0 };
  private dragging = false;
  private framing: "afresh" | "selection" | undefined;
  private framed: { level?: string; objects: number } = { objects: 0 };
  /** Until the user takes the camera or selects something, it keeps what the agent builds in view. */
  private autoFraming = true;

  /** Throws if the browser has no WebGL 2. */
  constructor(readonly canvas: HTMLCanvasElement) {
    this.renderer = new Renderer(canvas, this.graph);
    this.cameras = new Cameras(canvas);
    this.camera = this.cameras.orbit;
    this.gizmo = new Gizmo(this.cameras.orbit, canvas);
    this.disposers = [...this.followCanvas(), ...this.followScene()];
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
    return this.graph.meshes.pick(raycaster);
  }

  dispose(): void {
    for (const end of this.disposers) end();
    this.scheduler.stop();
    this.screen.dispose();
    this.cameras.controls.dispose();
    this.gizmo.controls.dispose();
    this.renderer.dispose();
    this.graph.shapes.pictures.dispose();
  }

  private followCanvas(): (() => void)[] {
    const { canvas, cameras, gizmo, redraw } = this;
    const stop = new AbortController();
    const sizes = new ResizeObserver(() => {
      this.size = { width: canvas.clientWidth, height: canvas.clientHeight };
      redraw();
    });
    const onContext = ({ type }: Event) => {
      this.contextLost.value = type === "webglcontextlost";
      this.renderer.invalidateShadows();
      redraw();
    };
    sizes.observe(canvas);
    canvas.addEventListener("webglcontextlost", onContext, { signal: stop.signal });
    canvas.addEventListener("webglcontextrestored", onContext, { signal: stop.signal });
    cameras.controls.addEventListener("change", redraw);
    cameras.controls.addEventListener("start", () => (this.autoFraming = false));
    const onPointer = ({ buttons }: PointerEvent) => {
      if (this.dragging && !buttons) redraw();
      this.dragging = buttons !== 0;
    };
    canvas.addEventListener("pointermove", onPointer, { signal: stop.signal });
    canvas.addEventListener("pointerup", onPointer, { signal: stop.signal });
    gizmo.controls.addEventListener("change", redraw);
    gizmo.controls.addEventListener("dragging-changed", ({ value }) => (cameras.controls.enabled = !value));
    return [() => sizes.disconnect(), () => stop.abort()];
  }

  private followScene(): (() => void)[] {
    let requests = frameRequests.peek();
    return [
      mirror.listen((ids) => {
        this.graph.transforms.invalidate(ids);
        this.redraw();
      }),
      onEvent(["resync", "worker_changed", "engines_changed"], () => {
        this.graph.retryModels();
        if (this.graph.transforms.hasStale) this.redraw();
      }),
      effect(() => {
        for (const setting of [
          showColliders,
          showGrid,
          tool,
          wantsGameCamera,
          game,
          whyReadOnly,
          mirror.level,
          mirror.frame,
        ])
          setting.value;
        if (selectedIds.value.size) this.autoFraming = false;
        if (frameRequests.value !== requests) this.framing = "selection";
        requests = frameRequests.value;
        untracked(this.redraw);
      }),
    ];
  }

  /** Returns whether a game will have it draw again at once. */
  private draw(): boolean {
    const { graph, cameras, gizmo, renderer } = this;
    const { width, height } = this.size;
    if (mirror.loading || !width || !height) return false;
    cameras.orbit.aspect = width / height;
    if (graph.transforms.hasStale) renderer.invalidateShadows();
    if (!graph.update(selectedIds.value)) {
      this.redraw();
      return false;
    }
    this.frameIfDue();
    const [oldest] = graph.withComponent("camera");
    const gameCamera = wantsGameCamera.value ? this.cameraStart.of(oldest) : undefined;
    const editing = !gameCamera && game.value !== "running";
    const held = editing && !whyReadOnly.value && selectedIds.value.size === 1 ? inspected.value : undefined;
    this.camera = cameras.through(gameCamera);
    cameras.controls.enabled = !gameCamera && !gizmo.controls.dragging;
    gizmo.hold(held, graph.transforms.get(held?.parent ?? "")?.matrix, tool.value);
    renderer.render({
      width,
      height,
      inMotion: this.dragging || game.value === "running",
      camera: this.camera,
      focus: cameras.focusOf(this.camera),
      lens: gameCamera?.item.components.camera,
      frame: mirror.frame.value,
      probed: this.screen.hasFollowers(),
      grid: showGrid.value && !gameCamera,
      colliders: showColliders.value ? this.colliders.update() : undefined,
      overlay: held && gizmo.scene,
    });
    gameSounds.listen(this.camera.matrixWorld, (id) => graph.transforms.get(id)?.matrix);
    this.hasCamera.value = !!oldest;
    this.busy.value = graph.shapes.loading || mirror.level.value === undefined;
    this.updateOverlays(editing);
    return game.value === "running";
  }

  private frameIfDue(): void {
    const [level, objects] = [mirror.level.value, mirror.objects.size];
    const another = level !== undefined && level !== this.framed.level;
    if (another) this.autoFraming = true;
    if (another || (this.autoFraming && game.value === "stopped" && objects > this.framed.objects))
      this.framing = "afresh";
    this.framed = { level: level ?? this.framed.level, objects };
    const afresh = this.framing === "afresh";
    const arriving = this.graph.shapes.loading || [...selectedIds.value].some((id) => !mirror.objects.has(id));
    if (!this.framing || (!afresh && arriving)) return;
    const subject = afresh ? new Set<string>() : selectedIds.value;
    const few = subject.size > 0 || objects < FEW_OBJECTS;
    this.cameras.frame(this.graph.boxesOf(subject), afresh, few ? ROOM_AROUND_FEW : 1);
    this.framing = undefined;
  }

  private updateOverlays(editing: boolean): void {
    const { graph } = this;
    const { camera, renderer } = this;
    this.screen.update({ camera, framed: camera === this.cameras.orbit, probes: renderer.probes }, graph);
    const marked = editing ? new Set(MARKED.flatMap((component) => graph.withComponent(component))) : [];
    const markers = [...marked].slice(0, MAX_MARKERS).flatMap(({ item, matrix }) => {
      const { x, y, z } = new Vector3().setFromMatrixPosition(matrix).project(this.camera);
      return Math.max(Math.abs(x), Math.abs(y), Math.abs(z)) < 1 ? { item, x: (1 + x) / 2, y: (1 - y) / 2 } : [];
    });
    if (markers.length || this.markers.value.length) this.markers.value = markers;
    const { x, z } = this.cameras.controls.target;
    workPoint.value = [Math.round(x), 0, Math.round(z)];
  }
}
