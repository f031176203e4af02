// The type of a playtest's `ctx`: a script's, and more. It is global, so a playtest need not import it.

type ScriptContext = import("../pie-host-script/ctx").Ctx;

interface WorldEvent {
  type: "key" | "click" | "button" | "collision" | "trigger" | "level" | "sound";
  frame: number;
  /** The key went down, or the two came into touch. */
  started: boolean;
  key?: string;
  /** For a level event, the one that a mod has loaded. */
  level?: string;
  /** Of a sound that began, whether by api.playSound or by an `audio` component. `a` is its object, if it has one. */
  path?: string;
  volume?: number;
  pitch?: number;
  loop?: boolean;
  /** For a trigger event, the trigger. For a button event, the button. */
  a?: { id: string; name: string; path: string; tags?: string[]; data?: Record<string, any> };
  b?: WorldEvent["a"];
  /** Where a click met `a`. */
  point?: [number, number, number];
}

interface PlaytestContext extends Omit<ScriptContext, "screenshot"> {
  /** The one that the game is in now. The script goes on when a mod loads another. */
  readonly level: string;
  /** A mod has called `api.pause`. */
  readonly paused: boolean;
  /** The mods' `api.storage`. It starts empty, or as playtest_run's `storage`, and is never the player's saved data. */
  readonly storage: GameStorage;

  /** Keys go down, or up, with the next frame. */
  press(...keys: string[]): Promise<unknown>;
  release(...keys: string[]): Promise<unknown>;
  /** Presses, waits, and releases. */
  hold(keys: string | string[], frames: number): Promise<void>;
  /** Holds for one frame. */
  tap(...keys: string[]): Promise<void>;

  // Each of these takes one frame.
  /** A button's or an object's name, [x, y] on a screen of 1280 by 720, or [x, y, z] in the world. With none, it clicks
   *  where the pointer is. It aims through the game's camera, and fails if the target is hidden, off the screen or behind
   *  something. With a locked pointer it turns the camera to the target. */
  click(target?: string | number[] | { id: string }, options?: { button?: "left" | "middle" | "right" }): Promise<void>;
  /** Aims as `click` does. */
  hover(target: string | number[] | { id: string }): Promise<void>;
  /** Pixels right and down. 450 turns a following camera by 90 degrees. */
  moveMouse(dx: number, dy?: number): Promise<void>;
  mouseDown(button?: "left" | "middle" | "right"): Promise<void>;
  mouseUp(button?: "left" | "middle" | "right"): Promise<void>;
  /** More than 0 is down. */
  wheel(notches: number): Promise<void>;
  /** A stick is [right, down], so [0, -1] walks forward. It stays until it is given again. */
  gamepad(input: { leftStick?: number[]; rightStick?: number[]; down?: string[]; up?: string[]; tap?: string[] }): Promise<void>;
  /** Every finger that is now down, as [x, y] on the screen. Null lifts one, and `touch()` lifts all. */
  touch(...fingers: (number[] | null)[]): Promise<void>;

  /** Plays the player to an object or a point by the stick and Space, finding the way round walls and over gaps. It
   *  touches a pickup, and stands on a platform. It ends when the target is reached, taken, or loads another level, and
   *  otherwise throws NO_WAY with what blocked it. It waits for moving platforms and doors. */
  walkTo(
    target: string | number[] | { id: string },
    options?: {
      /** Tags, names or paths of hazards, as "Spikes*". It goes round them, or jumps over. */
      avoid?: string | string[];
      /** Metres from the target that are near enough. */
      within?: number;
      /** The most that it may take (3,600), and that it waits for a way to open (1,200 if anything solid moves). */
      frames?: number;
      wait?: number;
      /** If there are several, or if a mod moves it otherwise than its characterController says. */
      character?: string;
      speed?: number;
      jumpSpeed?: number;
    },
  ): Promise<{ frames: number; jumps: number }>;

  /** "live" runs mods and trees as in a game that a person plays, where a call is answered in the next frame. */
  timing(timing: "live" | "stepped"): Promise<void>;

  /** An empty list, and a query that found nothing, are false. */
  assert(condition: unknown, message?: string): void;
  /** Reads every `every` (1) frames until `test` passes. After `frames` (600) it fails, showing the last value. */
  waitUntil<T>(
    read: () => T | Promise<T>,
    test?: (value: T) => unknown,
    options?: { frames?: number; every?: number; message?: string },
  ): Promise<T>;
  /** Those so far. `object` is an id, a name or a path, and `since` is a frame. */
  events(filter?: { type?: WorldEvent["type"]; object?: string; path?: string; since?: number }): Promise<WorldEvent[]>;
  screenshot(options?: Parameters<ScriptContext["screenshot"]>[0]): Promise<{ frame: number; path: string }>;
}
