/** Draws one picture. */

import { type Camera, Color, Scene, type Sphere, Vector2, WebGLRenderer } from "three";
import { Backdrop } from "./backdrop";
import { Lighting } from "./lighting";
import { setHex } from "./looks";
import { Outline } from "./outline";
import { quality } from "./quality";
import type { Scenery } from "./scenery";

export interface Shot {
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
    this.renderer = new WebGLRenderer({ canvas, antialias: quality.antialias });
    this.renderer.autoClear = false;
    Object.assign(this.renderer.shadowMap, { enabled: true, autoUpdate: false });
    this.outline = new Outline(scenery.highlight);
    this.scene.add(scenery.drawing.root, this.lighting.root, this.backdrop.sky, this.backdrop.grid);
  }

  /** Shadows are kept from one picture to the next until this is called. */
  castShadowsAgain(): void {
    this.renderer.shadowMap.needsUpdate = true;
  }

  paint(shot: Shot): void {
    const { renderer, backdrop } = this;
    const { camera, focus, background, grid, overlay } = shot;
    this.fit(shot);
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

  private fit({ width, height, inMotion }: Shot): void {
    const { renderer } = this;
    const ratio = Math.min(devicePixelRatio, inMotion ? quality.pixelRatioInMotion : quality.pixelRatio);
    const same =
      renderer.getPixelRatio() === ratio && renderer.getSize(new Vector2()).equals(new Vector2(width, height));
    if (!same) renderer.setDrawingBufferSize(width, height, ratio);
  }
}
