// The types of a mod's hooks. They are global, so a mod need not import them.

type Triple = [number, number, number];
type VectorLike = Triple | { x: number; y: number; z: number };

/** Part of an object's pose. It always shows the present value; `toJSON()` gives a copy. */
interface Vector extends Iterable<number> {
  x: number;
  y: number;
  z: number;
  [axis: number]: number;
  set(x: number, y: number, z: number): void;
  distanceTo(other: VectorLike): number;
  toJSON(): Triple;
}

interface ObjectName {
  readonly id: string;
  readonly name: string;
  readonly path: string;
}

/** As `scene_object_edit` takes them. */
interface ObjectFields {
  name?: string;
  primitive?: "cube" | "sphere" | "capsule" | "cylinder" | "plane" | "quad";
  prefab?: string;
  position?: Triple | Vector;
  rotation?: Triple | Vector;
  scale?: Triple | Vector;
  color?: string | number[];
  parent?: string | Handle | null;
  /** Stand it on this object: at `position`'s x and z, or else in the middle. */
  on?: string | Handle;
  /** Put it next to this object, `gap` metres to its `side`. Right is +X, and front is +Z. */
  beside?: string | Handle;
  side?: "left" | "right" | "front" | "back" | "above" | "below";
  gap?: number;
  /** Scale it to these metres, where 0 keeps proportion, or its longest side to one number. */
  size?: number | Triple;
  align?: { to: string | Handle; others?: (string | Handle)[] } & { [axis in "x" | "y" | "z"]?: "min" | "center" | "max" };
  /** Make many with no overlaps, `on` an object or in an `area` about `position`. */
  scatter?: { count: number; on?: string | Handle; area?: [x: number, z: number]; gap?: number; turn?: boolean; seed?: number };
  active?: boolean;
  tags?: string[];
  layer?: number;
  components?: Record<string, Record<string, unknown> | null>;
}

/** An object has one handle, so `===` compares objects. */
interface Handle extends ObjectName {
  /** Metres from its parent. */
  get position(): Vector;
  set position(value: VectorLike);
  /** Degrees, in YXZ order. */
  get rotation(): Vector;
  set rotation(value: VectorLike);
  get scale(): Vector;
  set scale(value: VectorLike);
  /** Of its rigid body or character controller, in metres a second. With neither, setting it throws. */
  get velocity(): Vector;
  set velocity(value: VectorLike);
  /** Only a character controller has this. */
  readonly grounded: boolean;
  readonly destroyed: boolean;

  // Setting any of the rest, or changing it in place, is an `edit`. Others' edits show from the next frame.
  /** False hides it and all under it, and takes them out of physics. */
  active: boolean;
  /** False hides its own mesh, text or light, and leaves it solid. With children, use `active`. */
  visible: boolean;
  color: string | number[] | undefined;
  /** Of its text, button or bar. */
  get text(): string | undefined;
  set text(value: string | number | undefined);
  /** Of its bar, which is full at `max` (1). */
  value: number;
  max: number;
  /** Of its button, which is then greyed and cannot be pressed. */
  disabled: boolean;
  name: string;
  layer: number;
  tags: string[];
  readonly components: Record<string, Record<string, any> | undefined>;
  readonly data: Record<string, any>;

  edit(fields: ObjectFields): Promise<void>;
  /** It makes no call if the text is the same. */
  setText(text: string | number): Promise<void>;
  setData(values: Record<string, unknown>): Promise<void>;
  /** Plays a clip of the model at or under it, fading from the last; null stops. It can be called in every frame: that
   *  does not start the clip again. With `loop: false`, it resolves when the clip ends or gives way to another. */
  play(clip: string | null, options?: PlayOptions): Promise<void>;
  duplicate(fields?: ObjectFields): Promise<Handle>;
  /** Fires particles once, from where it is. They outlive it, so `destroy()` may follow. What the options leave out is
   *  as its `particles` component has it; with none, 30 of its colour pop all round. */
  burst(options?: number | BurstOptions): Promise<void>;
  destroy(): Promise<void>;
}

/** JSON values, up to a million characters in all. Nothing here is a promise. */
interface GameStorage {
  /** A copy: after changing it, `set` it again. */
  get<T = any>(key: string, fallback?: T): T;
  set(key: string, value: unknown): void;
  has(key: string): boolean;
  remove(key: string): void;
  keys(): string[];
  clear(): void;
}

interface PlayOptions {
  /** By default, true. */
  loop?: boolean;
  /** 1 is the clip's own pace, 0 holds it, and below 0 plays it backwards. */
  speed?: number;
  /** Seconds of cross-fade. By default the animator's, which is 0.2. */
  fade?: number;
  /** Seconds into the clip at which to start. */
  time?: number;
  /** Start again, even if it is playing. */
  restart?: boolean;
  /** Sets the animator's `auto`. False keeps it from going back to idle and walk, as after a death. */
  auto?: boolean;
}

/** `count`, and the fields of the `particles` component. */
interface BurstOptions {
  count?: number;
  /** Seconds. */
  lifetime?: number;
  speed?: number;
  /** Degrees from the object's +Y. 180 is all round. */
  spread?: number;
  /** Downwards: 9.8 falls. */
  gravity?: number;
  /** The box that they start in. */
  area?: Triple;
  size?: number;
  endSize?: number;
  color?: string | number[];
  endColor?: string | number[];
  seed?: number;
}

interface ModApi {
  readonly name: string;
  readonly world: string;
  readonly level: string;
  readonly seed: number;
  readonly frame: number;
  /** Seconds of play in this level. It stands still in a pause, while `frame` goes on. */
  readonly time: number;
  /** Those that are held, such as "w", "space" and "up". */
  readonly keys: readonly string[];
  isDown(key: string): boolean;
  readonly mouse: Mouse;
  /** The camera's ray through the pointer, or through the screen's centre if that is locked, and the first drawn thing that
   *  it meets, other than the player and what that holds. Over the sky, `point` is 100 m away. Send a shot towards `point`. */
  readonly aim: { origin: Point; direction: Point; object: Handle | null; point: Point };
  /** It also holds keys: the left stick WASD, the d-pad the arrows, a Space, b Shift, x E, start Enter, back Escape. */
  readonly gamepad: GamepadState;
  /** The fingers that are down. They also stand in for WASD, Space and the mouse. */
  readonly touches: { id: number; x: number; y: number }[];
  log(...values: unknown[]): void;
  wait(seconds: number): Promise<void>;

  /** When this frame is over, every mod is disposed of, and that level starts with its mods afresh. Only `storage` and
   *  held input carry over. `api.loadLevel(api.level)` restarts. Mods in pie/mods/LEVEL/ run only in that level. */
  loadLevel(name: string): Promise<void>;
  /** Physics, trees, animation, timers, `wait` and game_update stand still. Keys, buttons and clicks still arrive. */
  pause(): void;
  resume(): void;
  readonly paused: boolean;
  /** Saved data. All mods share it, and it lasts across levels and from one run to the next. */
  readonly storage: GameStorage;

  /** By id, by path, or by a name that only one object has. */
  find(target: string): Promise<Handle>;
  /** Every match of a `scene_query`, oldest first. */
  findAll(query?: {
    name?: string;
    path?: string;
    tag?: string;
    layer?: number;
    component?: string;
    near?: { position: Triple | Vector; radius: number };
  }): Promise<Handle[]>;
  spawn(fields: ObjectFields): Promise<Handle>;
  /** At once, with no await. It hits what is visible or solid, but no trigger. Null if it hits nothing. */
  raycast(ray: Ray): RayHit | null;
  raycast(origin: VectorLike, direction: VectorLike, options?: Omit<Ray, "origin"> | number): RayHit | null;
  /** At once: the objects that touch a sphere, a box, or a `target`'s own shape. */
  overlap(shape: Overlap): Handle[];
  overlap(position: VectorLike, radius: number, options?: Overlap): Handle[];
  /** A file in the project, such as "pie/sounds/coin.wav". One that is missing throws. All end with the level. */
  playSound(path: string, options?: SoundOptions): Sound;
  /** Those that playSound started from this file, or all of them. */
  stopSound(path?: string): void;
  /** Any of the host's tools. A failure rejects with an Error that has a `code`. */
  call<T = any>(tool: string, args?: Record<string, unknown>): Promise<T>;
  /** For the behavior trees of this world. Call it in `game_init`. */
  registerAction(action: TreeAction): void;
}

interface Ray {
  origin: VectorLike;
  /** Give this or `to`. */
  direction?: VectorLike;
  to?: VectorLike;
  maxDistance?: number;
  layers?: number[];
  /** With all under them. */
  ignore?: (Handle | string)[] | Handle;
}

interface RayHit {
  object: Handle;
  point: Triple;
  normal: Triple;
  distance: number;
}

interface Overlap extends Pick<Ray, "layers" | "ignore"> {
  position?: VectorLike;
  radius?: number;
  /** Of a box: its whole width, height and depth. */
  size?: VectorLike;
  rotation?: VectorLike;
  target?: Handle | string;
  /** Find triggers too. */
  triggers?: boolean;
}

type Point = Triple & { readonly x: number; readonly y: number; readonly z: number };
type Point2 = [number, number] & { readonly x: number; readonly y: number };
type MouseButton = "left" | "middle" | "right";
type PadButton = "a" | "b" | "x" | "y" | "lb" | "rb" | "lt" | "rt" | "back" | "start" | "ls" | "rs" | "up" | "down" | "left" | "right";

/** In pixels from the top left of a screen of 1280 by 720, whatever the window's size. */
interface Mouse {
  readonly x: number;
  readonly y: number;
  readonly position: Point2;
  /** Right and down, in this frame. */
  readonly dx: number;
  readonly dy: number;
  /** Notches down, in this frame. */
  readonly wheel: number;
  readonly buttons: MouseButton[];
  /** By default, "left". */
  isDown(button?: MouseButton): boolean;
  /** It went down in this frame. */
  wasPressed(button?: MouseButton): boolean;
  /** What is drawn under the pointer, and where in the world. Null over the sky. */
  readonly object: Handle | null;
  readonly point: Point | null;
  /** From the camera through the pointer. */
  readonly ray: { origin: Point; direction: Point } | null;
  /** Hidden, and held at the centre. `lock` and `unlock` overrule the camera's `lockPointer` for this level. */
  readonly locked: boolean;
  lock(locked?: boolean): void;
  unlock(): void;
}

interface GamepadState {
  /** From -1 to 1, right and down: forward is y = -1. */
  readonly leftStick: Point2;
  readonly rightStick: Point2;
  readonly buttons: PadButton[];
  isDown(button: PadButton): boolean;
  wasPressed(button: PadButton): boolean;
}

/** For `game_onClick`: the left button went down, or a finger tapped. Both are null for a click on the sky. */
interface ClickEvent {
  object: Handle | null;
  point: Point | null;
}

interface SoundOptions {
  /** 0 to 4. By default, 1. */
  volume?: number;
  /** 2 is an octave higher, and twice as fast. */
  pitch?: number;
  /** If the file is already looping in the same place, that goes on. */
  loop?: boolean;
  /** Where in the world it comes from, as the camera hears it. With neither this nor `object`, it is everywhere. */
  position?: VectorLike;
  /** It goes with this object, and a loop ends with it. */
  object?: Handle | string;
  /** Metres at which it has faded to nothing. By default, 50. */
  range?: number;
}

interface Sound {
  volume: number;
  pitch: number;
  stop(): void;
}

interface TreeAction {
  name: string;
  description?: string;
  /** A JSON Schema for a leaf's `args`. */
  parameters?: object;
  /** It may wait for time to pass, and its tree can cancel it. */
  long?: boolean;
  /** Only for the tree with this id. */
  treeId?: string;
  /** Return false to fail, or else a result. A throw, or an unstored status such as "failure", also fails a playtest. */
  execute(args: Record<string, any>, run: TreeActionRun): unknown;
}

interface TreeActionRun {
  readonly treeId: string;
  /** Aborted when the tree cancels it. */
  readonly signal: {
    readonly aborted: boolean;
    throwIfAborted(): void;
    addEventListener(type: "abort", listener: () => void): void;
    removeEventListener(type: "abort", listener: () => void): void;
  };
  /** Writes to the tree's blackboard when the action returns. Null removes the key. */
  set(key: string, value: unknown): void;
}

/** `started` is false when they part. */
interface CollisionEvent {
  a: Handle;
  b: Handle;
  started: boolean;
}

interface TriggerEvent {
  trigger: Handle;
  other: Handle;
  started: boolean;
}

/** For `game_onButton(api, { button })`, as in `if (button.name === "Start")`. It comes while the game is paused too. */
interface ButtonEvent {
  button: Handle;
}
