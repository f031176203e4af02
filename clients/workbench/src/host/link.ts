// The bus protocol over /ws: attaching, calls, and finding the host again after a restart.

import { batch, effect, signal, untracked } from "@preact/signals";
import { HostError } from "./errors";
import { takeTokenFromAddress, token } from "./token";

export interface Welcome {
  instanceId: string;
  projectPath: string;
  role: string;
}

export interface Progress {
  fraction?: number;
  message?: string;
}

export interface CallOptions {
  /** Aborting cancels the call, which then fails with `CANCELLED`. */
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
  /** The call is made all the time, so the audit log only counts it. */
  frame?: boolean;
  /** The call's id, for one that may be given to `call_undo`. It must never be used again. */
  id?: string;
}

export type Connection = "connecting" | "connected" | "reconnecting" | "signed-out" | "refused";

interface Failure {
  code: string;
  message: string;
  details?: Record<string, unknown>;
}

type Incoming = { id?: string } & (
  | { kind: "welcome"; body: Welcome }
  | { kind: "progress"; body: Progress }
  | { kind: "result"; body: unknown }
  | { kind: "error"; body: Failure }
  | { kind: "ping" }
);

interface Pending {
  message: object;
  sent: boolean;
  onProgress?: (progress: Progress) => void;
  resolve(result: unknown): void;
  reject(error: HostError): void;
}

const MAX_WAIT_MS = 20_000;
const WELCOME_MS = 5_000;
const MAX_RECONNECT_MS = 2_000;

export const connection = signal<Connection>("connecting");
/** From the latest kernel. It stays while the link is down. */
export const welcome = signal<Welcome | undefined>(undefined);

const pending = new Map<string, Pending>();
let socket: WebSocket | undefined;
let failures = 0;
let reconnectTimer: number | undefined;
let patience: number | undefined;

export function connect(): void {
  takeTokenFromAddress();
  addEventListener("hashchange", takeTokenFromAddress);
  token.subscribe(() => {
    closeSocket();
    connection.value = token.value ? "connecting" : "signed-out";
    if (token.value) openSocket();
  });
}

/** Call a capability. While the host restarts the call waits, and is then sent again if that is safe. */
export function call<T = unknown>(name: string, args: object = {}, options: CallOptions = {}): Promise<T> {
  const { signal, onProgress, frame, id = crypto.randomUUID() } = options;
  const cancel = () => {
    if (isConnected() && pending.get(id)?.sent) send({ kind: "cancel", id });
    take(id)?.reject(new HostError("CANCELLED", "The call was cancelled."));
  };
  signal?.addEventListener("abort", cancel);
  return new Promise<T>((resolve, reject) => {
    const message = { kind: "call", id, target: name, frame, body: args };
    const waiting: Pending = { message, sent: false, onProgress, resolve, reject };
    pending.set(id, waiting);
    if (signal?.aborted) cancel();
    else if (isConnected()) dispatch(waiting);
    else patience ??= setTimeout(failPending, MAX_WAIT_MS);
  }).finally(() => signal?.removeEventListener("abort", cancel));
}

/** Run `work` now and after each reconnection, until the function that this returns is called. It suits a loop of calls. */
export function whileConnected(work: (signal: AbortSignal) => Promise<unknown>): () => void {
  return effect(() => {
    if (connection.value !== "connected") return;
    const stop = new AbortController();
    untracked(() => work(stop.signal)).catch((error) => {
      if (!stop.signal.aborted) throw error;
    });
    return () => stop.abort();
  });
}

function isConnected(): boolean {
  return connection.peek() === "connected";
}

function openSocket(): void {
  socket = new WebSocket(`ws://${location.host}/ws`);
  socket.onopen = () => send({ kind: "hello", body: { name: "workbench", token: token.value } });
  socket.onmessage = (event) => receive(JSON.parse(event.data));
  socket.onclose = reconnect;
  reconnectTimer = setTimeout(reconnect, WELCOME_MS * (failures + 1));
}

function closeSocket(): void {
  clearTimeout(reconnectTimer);
  if (!socket) return;
  socket.onopen = socket.onmessage = socket.onclose = null;
  socket.close();
  socket = undefined;
}

function reconnect(): void {
  closeSocket();
  if (isConnected()) connection.value = "reconnecting";
  patience ??= setTimeout(failPending, MAX_WAIT_MS);
  reconnectTimer = setTimeout(openSocket, Math.min(100 * 2 ** failures++, MAX_RECONNECT_MS));
}

function failPending(): void {
  patience = undefined;
  const silence = "The host does not answer. Start it with `piehost`.";
  for (const [id, { sent }] of pending) {
    const unknown = new HostError("OUTCOME_UNKNOWN", `The call may or may not have run. ${silence}`);
    take(id)?.reject(sent ? unknown : new HostError("HOST_UNAVAILABLE", silence));
  }
}

function send(message: object): void {
  socket?.send(JSON.stringify({ v: 1, ...message }));
}

function dispatch(waiting: Pending): void {
  send(waiting.sent ? { ...waiting.message, replay: "again" } : waiting.message);
  waiting.sent = true;
}

function take(id = ""): Pending | undefined {
  const waiting = pending.get(id);
  pending.delete(id);
  return waiting;
}

function receive(message: Incoming): void {
  switch (message.kind) {
    case "ping":
      send({ kind: "ping" });
      break;
    case "welcome":
      if (message.body.role === "owner") attached(message.body);
      else refused();
      break;
    case "progress":
      pending.get(message.id ?? "")?.onProgress?.(message.body);
      break;
    case "result":
      take(message.id)?.resolve(message.body);
      break;
    case "error":
      failed(message.id, message.body);
  }
}

function attached(from: Welcome): void {
  clearTimeout(reconnectTimer);
  clearTimeout(patience);
  patience = undefined;
  failures = 0;
  pending.forEach(dispatch);
  batch(() => {
    welcome.value = from;
    connection.value = "connected";
  });
}

function failed(id: string | undefined, { code, message, details }: Failure): void {
  if (code === "NOT_ATTACHED") {
    reconnect();
  } else if (id) {
    take(id)?.reject(new HostError(code, message, details));
  } else if (code === "UNAUTHORIZED") {
    refused();
  }
}

function refused(): void {
  closeSocket();
  connection.value = "refused";
}
