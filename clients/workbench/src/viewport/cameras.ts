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
import type { Placed } from "./transforms";

const FOV = 35;
const FILL = 0.9;
const THREE_QUARTER = new Vector3(0.62, 0.62, 1).normalize();
const DEFAULT_BOUNDS = new Box3(new Vector3(-3, 0, -3), new Vector3(3, 1, 3));
const FLAT = 0.1;
const MAX_GROUND = 3;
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

/** The cameras: the user's own, which orbits, and the game's. */
export class Cameras {
  readonly orbit = new PerspectiveCamera(FOV);
  readonly controls: OrbitControls;
  private readonly perspective = new PerspectiveCamera();
  private readonly orthographic = new OrthographicCamera();

  constructor(canvas: HTMLCanvasElement) {
    this.controls = new OrbitControls(this.orbit, canvas);
    Object.assign(this.controls, { zoomToCursor: true, minDistance: 0.01, maxDistance: 1e7 });
    this.controls.mouseButtons.MIDDLE = MOUSE.PAN;
  }

  /** The camera to draw with: this object's, or with none, the user's. */
  through(placed: Placed | undefined): Camera {
    const values = placed?.item.components.camera;
    const { aspect } = this.orbit;
    if (!placed || !values) {
      const distance = this.controls.getDistance();
      Object.assign(this.orbit, { near: distance / 100, far: distance * 1000 }).updateProjectionMatrix();
      this.orbit.updateMatrixWorld();
      return this.orbit;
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
    if (camera === this.orbit) return new Sphere(this.controls.target.clone(), this.controls.getDistance() * 0.8);
    const ahead = camera.getWorldDirection(new Vector3());
    const toGround = Math.abs(camera.position.y) / Math.max(-ahead.y, 0.3);
    const distance = Math.max(toGround, 15);
    const radius = camera === this.orthographic ? 3 * this.orthographic.top : 0;
    return new Sphere(camera.position.clone().addScaledVector(ahead, distance), Math.max(1.3 * distance, radius));
  }

  /** Fits these boxes in view, from the present side or else the three-quarter one. `room` is 1 for a tight fit. */
  frame(boxes: Box3[], afresh: boolean, room: number): void {
    const { orbit, controls } = this;
    const subject = boxes.length ? withoutGrounds(boxes) : [DEFAULT_BOUNDS];
    const whole = subject.reduce((all, box) => all.union(box), new Box3());
    const back = afresh ? THREE_QUARTER : orbit.position.clone().sub(controls.target).normalize();
    orbit.position.copy(whole.getCenter(controls.target)).add(back);
    orbit.lookAt(controls.target);
    const toView = new Quaternion().copy(orbit.quaternion).invert();
    const slope = Math.tan((FOV / 2) * MathUtils.DEG2RAD) * FILL;
    const point = new Vector3();
    let distance = 0;
    for (const { min, max } of subject) {
      for (let corner = 0; corner < 8; corner++) {
        point.set((corner & 1 ? min : max).x, (corner & 2 ? min : max).y, (corner & 4 ? min : max).z);
        const { x, y, z } = point.sub(controls.target).applyQuaternion(toView);
        distance = Math.max(distance, z + Math.max(Math.abs(x) / orbit.aspect, Math.abs(y)) / slope);
      }
    }
    orbit.position.copy(controls.target).addScaledVector(back, distance * room);
    controls.update();
  }

  /** Arrows orbit, or pan with Shift, and + and - zoom. Returns whether the key meant something. */
  handleKey({ key, shiftKey }: KeyboardEvent): boolean {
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

/** All but the flat ones that are far wider than the rest together. */
function withoutGrounds(boxes: Box3[]): Box3[] {
  const [all, size] = [new Box3(), new Vector3()];
  const widthOf = (box: Box3) => Math.max(...box.getSize(size));
  const isFlat = (box: Box3) => box.getSize(size).y <= FLAT * Math.min(size.x, size.z);
  const kept = boxes.filter((box) => !isFlat(box));
  for (const box of kept) all.union(box);
  for (const box of boxes.filter(isFlat).sort((a, b) => widthOf(a) - widthOf(b))) {
    if (kept.length && widthOf(box) > MAX_GROUND * widthOf(all)) break;
    all.union(box);
    kept.push(box);
  }
  return kept;
}
