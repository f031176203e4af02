import { type Signal, signal } from "@preact/signals";
import type { HostEvent, Progress } from "../host";
import type { Aside, AssistantMessage, Message, ToolResult, UserMessage } from "./messages";

export type Item =
  | { kind: "prompt"; message: UserMessage }
  | { kind: "reply"; message: AssistantMessage; results: ToolResult[] }
  | { kind: "aside"; message: Aside }
  | { kind: "changes"; turnId: string }
  | { kind: "failure"; text: string };

export interface ArrivingBlock {
  type: "text" | "thinking";
  text: Signal<string>;
}

export interface HistoryPage {
  messages: { entryId: string; clientTurnId?: string; endsTurn: boolean; message: Message }[];
  more: boolean;
  isBusy: boolean;
  isCompacting: boolean;
  streaming?: AssistantMessage;
  eventCursor: string;
}

interface EventData {
  turn_start: unknown;
  turn_end: { clientTurnId: string; error?: string };
  message_start: unknown;
  message_delta: { type: "text" | "thinking" | "toolCall"; text: string; name?: string };
  message_end: { message: Message };
  tool_start: { toolCallId: string };
  tool_progress: Progress & { toolCallId: string };
  tool_result_held: { message: ToolResult };
  retry: { attempt: number; maxAttempts: number; delaySeconds: number };
  compaction_start: unknown;
  compaction_end: { result?: { summary: string }; error?: string; aborted?: boolean };
}

type ChatEvent = { [Type in keyof EventData]: { type: Type; data: EventData[Type] } }[keyof EventData];

export const ITEMS_PER_RUN = 8;

/** What has been said in a session, and what is happening in it. It does no I/O. */
export class Transcript {
  /** The items in runs, which are drawn or left out whole. Only the last one ever changes. */
  readonly runs = signal<readonly (readonly Item[])[]>([]);
  readonly arriving = signal<readonly ArrivingBlock[]>([]);
  readonly busy = signal(false);
  readonly compacting = signal(false);
  /** What the turn is waiting for, if nothing else shows it. */
  readonly activity = signal<string | undefined>(undefined);
  /** Of the last reply's calls that have begun, by their ids. */
  readonly progress = signal<ReadonlyMap<string, Progress>>(new Map());
  /** Its results that came before an earlier call's, likewise. */
  readonly held = signal<ReadonlyMap<string, ToolResult>>(new Map());
  #turnUsedTools = false;

  constructor(readonly sessionId: string) {}

  addPage(page: HistoryPage): void {
    for (const { message, clientTurnId, endsTurn } of page.messages) {
      this.#addMessage(message);
      if (endsTurn && clientTurnId) this.#endTurn(clientTurnId);
    }
    if (page.more) return;
    this.busy.value = page.isBusy;
    this.compacting.value = page.isCompacting;
    for (const block of page.streaming?.content ?? []) {
      if (block.type !== "toolCall") this.#addDelta(block.type, block.type === "text" ? block.text : block.thinking);
    }
  }

  apply(any: HostEvent<unknown>): void {
    const { type, data } = any as ChatEvent;
    switch (type) {
      case "turn_start":
        this.busy.value = true;
        break;
      case "message_start":
        this.#settle();
        break;
      case "message_delta":
        if (data.type !== "toolCall") this.#addDelta(data.type, data.text);
        else if (data.name) this.activity.value = `Preparing ${data.name}`;
        break;
      case "message_end":
        this.#settle();
        this.#addMessage(data.message);
        break;
      case "tool_start":
        this.progress.value = new Map(this.progress.peek()).set(data.toolCallId, {});
        break;
      case "tool_progress":
        this.progress.value = new Map(this.progress.peek()).set(data.toolCallId, data);
        break;
      case "tool_result_held":
        this.held.value = new Map(this.held.peek()).set(data.message.toolCallId, data.message);
        break;
      case "retry":
        this.activity.value = `Asking again in ${Math.ceil(data.delaySeconds)} s (${data.attempt} of ${data.maxAttempts})`;
        break;
      case "compaction_start":
        this.compacting.value = true;
        break;
      case "compaction_end":
        this.compacting.value = false;
        if (data.result) this.#addMessage({ role: "compactionSummary", summary: data.result.summary });
        else if (data.error && !data.aborted) this.#add({ kind: "failure", text: data.error });
        break;
      case "turn_end":
        this.#settle();
        this.busy.value = false;
        if (data.error && data.error !== this.#lastReply()?.message.errorMessage) {
          this.#add({ kind: "failure", text: data.error });
        }
        this.#endTurn(data.clientTurnId);
    }
  }

  #settle(): void {
    if (this.arriving.peek().length) this.arriving.value = [];
    this.activity.value = undefined;
  }

  #addDelta(type: ArrivingBlock["type"], text: string): void {
    const last = this.arriving.peek().at(-1);
    if (last?.type === type) last.text.value += text;
    else this.arriving.value = [...this.arriving.peek(), { type, text: signal(text) }];
  }

  #addMessage(message: Message): void {
    if (message.role === "assistant" && this.progress.peek().size + this.held.peek().size) {
      this.progress.value = new Map();
      this.held.value = new Map();
    }
    if (message.role === "user") this.#add({ kind: "prompt", message });
    else if (message.role === "assistant") this.#add({ kind: "reply", message, results: [] });
    else if (message.role === "toolResult") this.#addResult(message);
    else if (message.role !== "custom" || message.display) this.#add({ kind: "aside", message });
  }

  /** Results follow their reply directly. Some providers use the same call ids in every reply. */
  #addResult(result: ToolResult): void {
    const reply = this.#lastReply();
    if (!reply) return;
    const runs = this.runs.peek();
    this.runs.value = runs.with(-1, (runs.at(-1) ?? []).with(-1, { ...reply, results: [...reply.results, result] }));
    this.#turnUsedTools = true;
  }

  #endTurn(turnId: string): void {
    if (this.#turnUsedTools) this.#add({ kind: "changes", turnId });
    this.#turnUsedTools = false;
  }

  #lastReply(): (Item & { kind: "reply" }) | undefined {
    const last = this.runs.peek().at(-1)?.at(-1);
    return last?.kind === "reply" ? last : undefined;
  }

  #add(item: Item): void {
    const runs = this.runs.peek();
    const last = runs.at(-1);
    this.runs.value = last && last.length < ITEMS_PER_RUN ? runs.with(-1, [...last, item]) : [...runs, [item]];
  }
}
