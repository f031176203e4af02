// The types of a script's `ctx`. In a script: `import type { Ctx } from "./ctx";`

/** Metres, Y up, right-handed. As a rotation, degrees. */
export type Vector3 = [number, number, number];

export interface Ref {
  id: string;
  name: string;
  path: string;
}

/** An id, a path, a name that only one object has, or an earlier result that describes the object. */
export type Target = string | { id: string } | { path: string };

export type Fields = Record<string, any>;

export interface SceneObject extends Ref {
  parent?: string;
  active: boolean;
  tags: string[];
  layer: number;
  position: Vector3;
  rotation: Vector3;
  scale: Vector3;
  worldPosition: Vector3;
  components: Record<string, Fields | undefined>;
  childCount: number;
}

export interface Inspected extends SceneObject {
  activeInHierarchy: boolean;
  children: Ref[];
  /** For a prefab's instance, or a part of one. */
  prefab?: {
    name: string;
    root: string;
    overrides: { id: string; path: string; fields: string[] }[];
    added?: string[];
    removed?: string[];
  };
  bounds?: { min: Vector3; max: Vector3; center: Vector3; size: Vector3 };
}

export interface Query {
  /** The whole name, in any case. `*` stands for any text. */
  name?: string;
  path?: string;
  tag?: string;
  layer?: number;
  component?: string;
  near?: { position: Vector3; radius: number };
  /** More about each. `transform` is parent, position, rotation, scale and active. */
  include?: ("tags" | "bounds" | "transform" | "components")[];
  /** 20 by default, and at most 500. */
  limit?: number;
  cursor?: string;
}

export interface Page {
  total: number;
  results: (Ref & { worldPosition: Vector3; distance?: number } & Partial<Inspected>)[];
  cursor?: string;
}

export interface Edit {
  action: "create" | "update" | "duplicate" | "destroy" | "revert" | "unlink";
  target?: Target;
  name?: string;
  primitive?: "cube" | "sphere" | "capsule" | "cylinder" | "plane" | "quad";
  prefab?: string;
  position?: Vector3;
  rotation?: Vector3;
  scale?: Vector3;
  /** A CSS name, "#rrggbb", or [r, g, b] from 0 to 1. */
  color?: string | number[];
  /** "/" or null detaches it. */
  parent?: Target | null;
  /** Stand it on this object: at `position`'s x and z, or else in the middle. */
  on?: Target;
  /** Put it next to this object, `gap` metres to its `side`. Right is +X, and front is +Z. */
  beside?: Target;
  side?: "left" | "right" | "front" | "back" | "above" | "below";
  gap?: number;
  /** Scale it to these metres, where 0 keeps proportion, or its longest side to one number. */
  size?: number | Vector3;
  align?: { to: Target; others?: Target[] } & { [axis in "x" | "y" | "z"]?: "min" | "center" | "max" };
  /** Make many with no overlaps, `on` an object or in an `area` about `position`. */
  scatter?: { count: number; on?: Target; area?: [x: number, z: number]; gap?: number; turn?: boolean; seed?: number };
  active?: boolean;
  tags?: string[];
  layer?: number;
  /** Fields that are left out stay as they are. null removes the component. */
  components?: Record<string, Fields | null>;
  /** Components ("light"), or their fields ("data.hp"). */
  remove?: string[];
}

export interface Edited {
  summary: string;
  /** What was made or changed: the first 100. */
  objects: SceneObject[];
  created: number;
  updated: number;
  destroyed: number;
}

export interface ScreenshotOptions {
  camera?: string;
  target?: Target;
  view?: "three-quarter" | "front" | "back" | "left" | "right" | "top" | "bottom" | Vector3;
  width?: number;
  height?: number;
  includeUI?: boolean;
  path?: string;
}

export interface Namespace {
  list(): Promise<{ name: string; description: string; inputSchema: Fields; readOnly: boolean }[]>;
  /** The namespace's prefix may be left off: `ctx.host("scene").call("query")`. */
  call<T = any>(name: string, args?: Fields): Promise<T>;
}

/** What the world exposes, by paths such as "scene.Player.position". */
export interface Runtime {
  has(path: string): Promise<boolean>;
  get<T = any>(path: string): Promise<T>;
  members(path?: string): Promise<string[]>;
  call<T = any>(path: string, args?: unknown[]): Promise<T>;
}

/** What a failed call rejects with. */
export interface HostError extends Error {
  code: string;
}

export interface Ctx<Args = Fields> {
  readonly args: Args;
  /** The frames that the script has waited for. */
  readonly frame: number;
  readonly elapsedMs: number;
  log(...values: unknown[]): void;

  nextFrame(): Promise<void>;
  waitFrames(frames: number): Promise<void>;
  waitSeconds(seconds: number): Promise<void>;

  query(query?: Query): Promise<Page>;
  inspect(target: Target | { target: Target }): Promise<Inspected>;
  /** A list is applied in order, all or nothing. */
  edit(edit: Edit | Edit[] | { edits: Edit[] }): Promise<Edited>;
  /** Destroys the objects that this script created, newest first. Other changes stay. */
  rollback(): Promise<{ rolledBack: number; failures: string[] }>;

  /** Presses keys in the running game. */
  input(keys: { down?: string[]; up?: string[]; tap?: string[] }): Promise<unknown>;
  /** The picture comes back with the script's status. */
  screenshot(options?: ScreenshotOptions): Promise<{ path: string; width: number; height: number }>;
  /** Has an attached engine import the files that changed. */
  refresh(): Promise<{ summary: string }>;
  call<T = any>(name: string, args?: Fields): Promise<T>;
  host(namespace: string): Namespace;
  readonly runtime: Runtime;
}
