// The type of a playtest's `ctx`: a script's, and more. It is global, so a playtest imports nothing.

type ScriptContext = import("../pie-host-script/ctx").Ctx;

interface WorldEvent {
  type: "key" | "button" | "collision" | "trigger";
  frame: number;
  /** The key went down, or the two came into touch. */
  started: boolean;
  key?: string;
  /** For a trigger event, the trigger. */
  a?: { id: string; name: string; path: string; tags?: string[]; data?: Record<string, any> };
  b?: WorldEvent["a"];
}

interface PlaytestContext extends Omit<ScriptContext, "screenshot"> {
  /** Keys go down, or up, with the next frame. */
  press(...keys: string[]): Promise<unknown>;
  release(...keys: string[]): Promise<unknown>;
  /** Presses, waits, and releases. */
  hold(keys: string | string[], frames: number): Promise<void>;
  /** Holds for one frame. */
  tap(...keys: string[]): Promise<void>;

  /** An empty list, and a query that found nothing, are false. */
  assert(condition: unknown, message?: string): void;
  /** Reads every `every` (1) frames until `test` passes. After `frames` (600) it fails, showing the last value. */
  waitUntil<T>(
    read: () => T | Promise<T>,
    test?: (value: T) => unknown,
    options?: { frames?: number; every?: number; message?: string },
  ): Promise<T>;
  /** Those so far. `object` is an id, a name or a path, and `since` is a frame. */
  events(filter?: { type?: WorldEvent["type"]; object?: string; since?: number }): Promise<WorldEvent[]>;
  screenshot(options?: Parameters<ScriptContext["screenshot"]>[0]): Promise<{ frame: number; path: string }>;
}
