/** The cameras: the user's own, which orbits, and the game's. */

import {
  Box3,
  type Camera,
  MathUtils,
  MOUSE,
  OrthographicCamera,
  PerspectiveCamera,
  Quaternion,
  Sphere,
  Vector3,
} from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { Placed } from "./placement";

const FOV = 35;
const FILL = 0.85;
const THREE_QUARTER = new Vector3(0.62, 0.62, 1).normalize();
const FLAT = 0.1;
const MOST_GROUND = 3;
const FAR_WITHOUT_END = 1e5;
const KEY_TURN = Math.PI / 24;
const KEY_PAN_PIXELS = 40;
const KEY_ZOOM = 0.85;
const ARROWS: Record<string, [number, number]> = {
  ArrowLeft: [1, 0],
  ArrowRight: [-1, 0],
  ArrowUp: [0, 1],
  ArrowDown: [0, -1],
};

export class Eye {
  readonly own = new PerspectiveCamera(FOV);
  readonly controls: OrbitControls;
  private readonly perspective = new PerspectiveCamera();
  private readonly orthographic = new OrthographicCamera();

  constructor(canvas: HTMLCanvasElement) {
    this.controls = new OrbitControls(this.own, canvas);
    Object.assign(this.controls, { zoomToCursor: true, minDistance: 0.01, maxDistance: 1e7 });
    this.controls.mouseButtons.MIDDLE = MOUSE.PAN;
  }

  /** The camera to draw with: this object's, or with none, the user's. */
  through(placed: Placed | undefined): Camera {
    const values = placed?.item.components.camera;
    const { aspect } = this.own;
    if (!placed || !values) {
      const distance = this.controls.getDistance();
      Object.assign(this.own, { near: distance / 100, far: distance * 1000 }).updateProjectionMatrix();
      this.own.updateMatrixWorld();
      return this.own;
    }
    const half = (values.height ?? 1) / 2;
    const camera =
      values.projection === "orthographic"
        ? Object.assign(this.orthographic, { left: -half * aspect, right: half * aspect, top: half, bottom: -half })
        : Object.assign(this.perspective, { fov: values.fov ?? 60, aspect });
    Object.assign(camera, { near: values.near, far: values.far ?? FAR_WITHOUT_END }).updateProjectionMatrix();
    camera.position.setFromMatrixPosition(placed.matrix);
    camera.up.set(0, 1, 0).transformDirection(placed.matrix);
    camera.lookAt(new Vector3(0, 0, -1).transformDirection(placed.matrix).add(camera.position));
    camera.updateMatrixWorld();
    return camera;
  }

  /** Roughly what a camera is looking at. A game's does not say, so it is taken to be the ground ahead. */
  focusOf(camera: Camera): Sphere {
    if (camera === this.own) return new Sphere(this.controls.target.clone(), this.controls.getDistance() * 0.8);
    const ahead = camera.getWorldDirection(new Vector3());
    const toGround = Math.abs(camera.position.y) / Math.max(-ahead.y, 0.3);
    const distance = Math.max(toGround, 15);
    const radius = camera === this.orthographic ? 3 * this.orthographic.top : 0;
    return new Sphere(camera.position.clone().addScaledVector(ahead, distance), Math.max(1.3 * distance, radius));
  }

  /** Fits these boxes in view, from where the camera now looks or else from the three-quarter view. */
  frame(boxes: Box3[], afresh: boolean): void {
    const { own, controls } = this;
    const subject = withoutGrounds(boxes);
    if (subject.isEmpty()) subject.setFromCenterAndSize(new Vector3(), new Vector3(6, 1, 6));
    const back = afresh ? THREE_QUARTER : own.position.clone().sub(controls.target).normalize();
    own.position.copy(subject.getCenter(controls.target)).add(back);
    own.lookAt(controls.target);
    const toView = new Quaternion().copy(own.quaternion).invert();
    const slope = Math.tan((FOV / 2) * MathUtils.DEG2RAD) * FILL;
    const half = subject.getSize(new Vector3()).multiplyScalar(0.5);
    const distances = [0, 1, 2, 3, 4, 5, 6, 7].map((corner) => {
      const signs = new Vector3(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
      const { x, y, z } = signs.multiply(half).applyQuaternion(toView);
      return z + Math.max(Math.abs(x) / own.aspect, Math.abs(y)) / slope;
    });
    own.position.copy(controls.target).addScaledVector(back, Math.max(...distances));
    controls.update();
  }

  /** Arrows orbit, or pan with Shift, and + and - zoom. Returns whether the key meant something. */
  steer({ key, shiftKey }: KeyboardEvent): boolean {
    const [across, up] = ARROWS[key] ?? [];
    if (across === undefined || up === undefined) {
      if (key === "+" || key === "=") this.controls.dollyIn(KEY_ZOOM);
      else if (key === "-") this.controls.dollyOut(KEY_ZOOM);
      else return false;
    } else if (shiftKey) {
      this.controls.pan(across * KEY_PAN_PIXELS, up * KEY_PAN_PIXELS);
    } else {
      this.controls.rotateLeft(across * KEY_TURN);
      this.controls.rotateUp(up * KEY_TURN);
    }
    return true;
  }
}

/** The box around them all, but for flat ones that are far wider than the rest together. */
function withoutGrounds(boxes: Box3[]): Box3 {
  const [all, size] = [new Box3(), new Vector3()];
  const flat: { box: Box3; width: number }[] = [];
  for (const box of boxes) {
    box.getSize(size);
    if (size.y <= FLAT * Math.min(size.x, size.z)) flat.push({ box, width: Math.max(size.x, size.z) });
    else all.union(box);
  }
  for (const { box, width } of flat.sort((a, b) => a.width - b.width)) {
    if (!all.isEmpty() && width > MOST_GROUND * Math.max(...all.getSize(size))) break;
    all.union(box);
  }
  return all;
}
