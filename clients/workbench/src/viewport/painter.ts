/** Draws one picture. */

import { type Camera, Color, Scene, type Sphere, WebGLRenderer } from "three";
import { Backdrop } from "./backdrop";
import { Lighting } from "./lighting";
import { setHex } from "./looks";
import { Outline } from "./outline";
import type { Scenery } from "./scenery";

const MOST_PIXEL_RATIO = 2;

export interface Shot {
  camera: Camera;
  focus: Sphere;
  /** Instead of the sky. */
  background?: string;
  grid: boolean;
  /** It is drawn over all else. */
  overlay?: Scene;
}

export class Painter {
  private readonly renderer: WebGLRenderer;
  private readonly scene = new Scene();
  private readonly backdrop = new Backdrop();
  private readonly lighting = new Lighting();
  private readonly outline: Outline;

  /** Throws if the browser has no WebGL 2. */
  constructor(
    canvas: HTMLCanvasElement,
    private readonly scenery: Scenery,
  ) {
    this.renderer = new WebGLRenderer({ canvas, antialias: true });
    this.renderer.autoClear = false;
    Object.assign(this.renderer.shadowMap, { enabled: true, autoUpdate: false });
    this.outline = new Outline(scenery.highlight);
    this.scene.add(scenery.drawing.root, this.lighting.root, this.backdrop.sky, this.backdrop.grid);
  }

  resize(width: number, height: number): void {
    this.renderer.setDrawingBufferSize(width, height, Math.min(devicePixelRatio, MOST_PIXEL_RATIO));
  }

  /** Shadows are kept from one picture to the next until this is called. */
  castShadowsAgain(): void {
    this.renderer.shadowMap.needsUpdate = true;
  }

  paint({ camera, focus, background, grid, overlay }: Shot): void {
    const { renderer, backdrop } = this;
    if (this.lighting.update(this.scenery.having("light"), focus)) this.castShadowsAgain();
    backdrop.face(camera, focus.radius);
    backdrop.sky.visible = !background;
    backdrop.grid.visible = grid;
    renderer.setClearColor(setHex(new Color(), background ?? "#000000"));
    renderer.clear();
    renderer.render(this.scene, camera);
    this.outline.render(renderer, camera);
    if (overlay) renderer.render(overlay, camera);
  }

  dispose(): void {
    this.renderer.dispose();
  }
}
