// How each item of a transcript is drawn.

import { Brain, FoldVertical, Info, type LucideIcon, Terminal } from "lucide-preact";
import { type ComponentChildren, h } from "preact";
import { CopyButton, Note, Spinner } from "../../ui";
import { type Aside, type AssistantMessage, imagesOf, textOf, type UserMessage } from "../messages";
import { Pictures } from "../pictures";
import type { ArrivingBlock, Item, Transcript } from "../transcript";
import { Changes } from "./changes";
import { CodeBlock } from "./code";
import { Disclosure } from "./disclosure";
import { GrowingMarkdown, Markdown } from "./markdown";
import { ToolCall } from "./tool-call";

interface ItemProps<Of = Item> {
  item: Of;
  transcript: Transcript;
  isLast: boolean;
}

export function ItemView({ item, transcript, isLast }: ItemProps) {
  switch (item.kind) {
    case "prompt":
      return <Prompt message={item.message} />;
    case "reply":
      return <Reply item={item} transcript={transcript} isLast={isLast} />;
    case "aside":
      return <AsideView message={item.message} />;
    case "changes":
      return <Changes sessionId={transcript.sessionId} turnId={item.turnId} />;
    case "failure":
      return <Note tone="danger">{item.text}</Note>;
  }
}

function Prompt({ message }: { message: UserMessage }) {
  const text = message.displayContent ?? textOf(message);
  return (
    <article class="prompt" aria-label="You">
      <Pictures images={imagesOf(message)} label="Attached picture" />
      {text && <p>{text}</p>}
      {text && <CopyButton text={text} label="Copy the message" />}
    </article>
  );
}

function Reply({ item: { message, results }, transcript, isLast }: ItemProps<Item & { kind: "reply" }>) {
  const calls = message.content.filter((block) => block.type === "toolCall");
  const broken = message.stopReason === "error" || message.stopReason === "aborted";
  const open = isLast && !broken && transcript.busy.value ? calls.slice(results.length) : [];
  const text = textOf(message);
  const blocks = message.content.map((block) => {
    if (block.type === "text") return block.text.trim() && h(Markdown, { text: block.text });
    if (block.type === "thinking") return block.thinking.trim() && h(Thinking, null, block.thinking.trim());
    if (!open.includes(block)) return h(ToolCall, { call: block, result: results[calls.indexOf(block)] });
    const result = transcript.held.value.get(block.id);
    // The first open call has begun, even if that was before this page was loaded.
    const progress = transcript.progress.value.get(block.id) ?? (block === open[0] ? {} : undefined);
    return h(ToolCall, { call: block, result, progress: result ? undefined : progress });
  });
  return (
    <article class={`reply ${message.retried ? "retried" : ""}`} aria-label="Agent">
      {blocks}
      <Ending message={message} />
      {text.trim() && <CopyButton text={text} label="Copy as Markdown" />}
    </article>
  );
}

function Ending({ message: { stopReason, errorMessage, retried } }: { message: AssistantMessage }) {
  if (stopReason === "length") return <Note tone="warning">The reply met the model's token limit.</Note>;
  if (retried) return <Note>This attempt failed. {errorMessage}</Note>;
  if (stopReason === "error") return <Note tone="danger">{errorMessage ?? "The reply failed."}</Note>;
  if (stopReason !== "aborted") return null;
  return errorMessage ? <Note tone="warning">{errorMessage}</Note> : <p class="line">Stopped.</p>;
}

function Thinking({ children, live }: { children?: ComponentChildren; live?: boolean }) {
  return (
    <Disclosure summary={[live ? <Spinner key="icon" /> : <Brain key="icon" />, "Thinking"]}>
      <p class="thinking">{children}</p>
    </Disclosure>
  );
}

function AsideView({ message }: { message: Aside }) {
  const [Icon, title, body] = partsOf(message);
  return <Disclosure summary={[<Icon key="icon" />, h("span", { class: "truncate" }, title)]}>{body}</Disclosure>;
}

function partsOf(aside: Aside): [icon: LucideIcon, title: string, body: ComponentChildren] {
  switch (aside.role) {
    case "bashExecution":
      return [Terminal, aside.command, h(CodeBlock, { caption: "Output", text: aside.output })];
    case "custom": {
      const text = textOf(aside);
      return [Info, `The agent was told: ${text.replace("[From the host] ", "")}`, h("p", { class: "thinking" }, text)];
    }
    case "compactionSummary":
      return [FoldVertical, "Older messages were summarized", h(Markdown, { text: aside.summary })];
    default:
      return [FoldVertical, "A branch was left", h(Markdown, { text: aside.summary })];
  }
}

/** The reply that is arriving, and what the turn is waiting for. */
export function Arriving({ transcript }: { transcript: Transcript }) {
  const blocks = transcript.arriving.value;
  const last = transcript.runs.value.at(-1)?.at(-1);
  const inTool =
    last?.kind === "reply" &&
    last.message.content.filter((block) => block.type === "toolCall").length > last.results.length;
  const waiting = transcript.busy.value && !blocks.length && !inTool ? "Working" : undefined;
  const activity = transcript.compacting.value ? "Summarizing older messages" : (transcript.activity.value ?? waiting);
  return (
    <>
      {blocks.length > 0 && (
        <article class="reply" aria-label="Agent" aria-busy="true">
          {blocks.map((block) =>
            block.type === "text" ? (
              <ArrivingText key={block} {...block} />
            ) : (
              <Thinking key={block} live={block === blocks.at(-1)}>
                {block.text}
              </Thinking>
            ),
          )}
        </article>
      )}
      {activity && (
        <p class="line" role="status">
          <Spinner />
          {activity}…
        </p>
      )}
    </>
  );
}

function ArrivingText({ text }: ArrivingBlock) {
  return <GrowingMarkdown text={text.value} />;
}
