import { type Camera, Color, Scene, type Sphere, Vector2, WebGLRenderer } from "three";
import { Backdrop } from "./backdrop";
import { Lighting } from "./lighting";
import { setHex } from "./materials";
import { Outline } from "./outline";
import { quality } from "./quality";
import type { SceneGraph } from "./scene-graph";

export interface RenderOptions {
  width: number;
  height: number;
  /** Another picture will soon replace it. */
  inMotion: boolean;
  camera: Camera;
  focus: Sphere;
  /** Instead of the sky. */
  background?: string;
  grid: boolean;
  /** It is drawn over all else. */
  overlay?: Scene;
}

/** Renders one frame of the scene graph, with its lights, sky, grid and selection outline. */
export class Renderer {
  private readonly webgl: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly backdrop = new Backdrop();
  private readonly lighting = new Lighting();
  private readonly outline: Outline;

  /** Throws if the browser has no WebGL 2. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly graph: SceneGraph,
  ) {
    this.webgl = new WebGLRenderer({ canvas, antialias: quality.antialias });
    this.webgl.autoClear = false;
    Object.assign(this.webgl.shadowMap, { enabled: true, autoUpdate: false });
    this.outline = new Outline(graph.highlight);
    this.scene.add(graph.meshes.root, this.lighting.root, this.backdrop.sky, this.backdrop.grid);
  }

  /** Shadows are kept from one picture to the next until this is called. */
  invalidateShadows(): void {
    this.webgl.shadowMap.needsUpdate = true;
  }

  render(options: RenderOptions): void {
    const { webgl, backdrop } = this;
    const { camera, focus, background, grid, overlay } = options;
    this.fit(options);
    if (this.lighting.update(this.graph.withComponent("light"), focus)) this.invalidateShadows();
    backdrop.face(camera, focus.radius);
    backdrop.sky.visible = !background;
    backdrop.grid.visible = grid;
    webgl.setClearColor(setHex(new Color(), background ?? "#000000"));
    webgl.clear();
    webgl.render(this.scene, camera);
    this.outline.render(webgl, camera);
    if (overlay) webgl.render(overlay, camera);
  }

  dispose(): void {
    this.webgl.dispose();
  }

  private fit({ width, height, inMotion }: RenderOptions): void {
    const { webgl } = this;
    const ratio = Math.min(devicePixelRatio, inMotion ? quality.pixelRatioInMotion : quality.pixelRatio);
    const same = webgl.getPixelRatio() === ratio && webgl.getSize(new Vector2()).equals(new Vector2(width, height));
    if (!same) webgl.setDrawingBufferSize(width, height, ratio);
  }
}
