// The types of an extension's `api`. Keep this file beside your extensions, and use `import type { Api } from "./api"`.

export type Arguments = Record<string, any>;
export type Content = { type: "text"; text: string } | { type: "image"; data: string; mimeType: string };
type Answer<T> = T | void | Promise<T | void>;

export interface ToolResult {
  /** What the model reads. */
  content: Content[];
  /** For programs. */
  details?: any;
  isError?: boolean;
}

export interface Signal {
  readonly aborted: boolean;
  readonly reason: Error | undefined;
  onabort: (() => void) | null;
  throwIfAborted(): void;
  addEventListener(type: "abort", listener: () => void): void;
  removeEventListener(type: "abort", listener: () => void): void;
}

export interface Update extends Partial<ToolResult> {
  /** From 0 to 1. */
  fraction?: number;
}

export interface Tool {
  /** 1 to 64 of a-z, 0-9 and _. */
  name: string;
  label?: string;
  description?: string;
  /** A JSON Schema of type "object". */
  parameters?: object;
  risk?: "low" | "medium" | "high" | "critical";
  category?: string;
  primary?: boolean;
  readOnly?: boolean;
  undoable?: boolean;
  playtestSafe?: boolean;
  timeoutSeconds?: number;
  enabledByDefault?: boolean;
  requiresConfirmation?: boolean;
  dependsOn?: string[];
  recommendedNext?: string[];
  /** Any other JSON value that it returns reaches the model as JSON. */
  execute(
    toolCallId: string,
    args: Arguments,
    signal: Signal,
    onUpdate: (update: Update | string) => void,
  ): Answer<ToolResult | {}>;
}

/** For the leaves of behavior trees. */
export interface Action {
  name: string;
  description?: string;
  /** A JSON Schema for a leaf's `args`. */
  parameters?: object;
  /** Its frame does not wait for it, and its tree can cancel it. */
  long?: boolean;
  /** Only for the tree with this id. */
  treeId?: string;
  /** Return false to fail, or else a result. A throw, or an unstored status such as "failure", also fails a playtest. */
  execute(args: Arguments, run: ActionRun): unknown;
}

export interface ActionRun {
  treeId: string;
  signal: Signal;
  /** Writes to the tree's blackboard when the action returns. Null removes the key. */
  set(key: string, value: unknown): void;
}

export interface HookContext {
  toolCallId: string;
  caller: string;
  role: string;
  origin: "person" | "model";
  session?: string;
  turn?: string;
  world: string;
  signal: Signal;
}

export interface HostError extends Error {
  code: string;
}

export interface Capability {
  name: string;
  ns: string;
  kind: "tool" | "rpc";
  description: string;
  inputSchema: object;
}

export type BeforeHook = (
  toolName: string,
  args: Arguments,
  context: HookContext,
) => Answer<{ block: boolean; reason?: string } | { replace: Arguments }>;

export type AfterHook = (
  toolName: string,
  args: Arguments,
  result: ToolResult,
  isError: boolean,
  context: HookContext,
) => Answer<{ replace: unknown }>;

export type ErrorHook = (error: HostError, context: HookContext & { toolName: string; args: Arguments }) => unknown;

export interface Api {
  manifest: { name: string; version: string; main: string };
  dir: string;
  config: Record<string, unknown>;
  projectRoot: string;
  isEditor: boolean;
  log(...values: unknown[]): void;
  registerTool(tool: Tool): void;
  registerAction(action: Action): void;
  registerBeforeToolCall(hook: BeforeHook): void;
  registerAfterToolCall(hook: AfterHook): void;
  registerOnError(hook: ErrorHook): void;
  appendSystemPrompt(text: string): void;
  /** It rejects with a `HostError`. */
  callHost(name: string, args?: Arguments): Promise<any>;
  host: {
    listCapabilities(namespace?: string): Capability[];
    call(namespace: string, name: string, args?: Arguments): Promise<any>;
  };
}
