import { Copy, CornerDownRight, GitBranch, GitFork } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { draftOf } from "../chat/composer/draft";
import { withoutContext } from "../chat/context";
import { call, messageOf, useQuery } from "../host";
import { Badge, Button, EmptyState, IconButton, Note, toast } from "../ui";
import { useTask } from "../welcome/task";
import { type Exchange, exchangesOf, type OutlineEntry } from "./exchanges";

/** The commonest marks of Markdown, which are only noise in a line's worth of a reply. */
const MARKUP = /(?<=^| )#+ |\*\*|`/g;

const MAX_INDENT = 8;

async function fork(sessionId: string, entryId?: string): Promise<void> {
  const forked = await call<{ sessionId: string; text?: string }>("session_fork", { sessionId, entryId });
  if (forked.text) draftOf(forked.sessionId).text.value = withoutContext(forked.text);
  toast("You are in a fork. The scene and the files are as they were.");
}

function Row(props: { exchange: Exchange; current: boolean; onFork(): void; onResume(): void }) {
  const { asked, answer, toolCalls, indent, startsBranch } = props.exchange;
  return (
    <li
      class={`${asked.active ? "active" : ""} ${startsBranch ? "branch" : ""}`}
      style={{ "--indent": Math.min(indent, MAX_INDENT) }}
      aria-current={props.current}
    >
      <div>
        <p class="truncate">{asked.text || "An image"}</p>
        <p class="truncate faint">
          {toolCalls > 0 && `${toolCalls} tool call${toolCalls > 1 ? "s" : ""} · `}
          {answer?.text.replace(MARKUP, "") || "No reply"}
        </p>
      </div>
      {props.current && <Badge tone="accent">You are here</Badge>}
      {answer && !props.current && (
        <IconButton icon={CornerDownRight} label="Go on from this reply" onClick={props.onResume} />
      )}
      <IconButton icon={GitFork} label="Fork, and edit this message" onClick={props.onFork} />
    </li>
  );
}

export function SessionTree({ sessionId, onDone }: { sessionId: string; onDone(): void }) {
  const { data, error } = useQuery<{ nodes: OutlineEntry[] }>("session_tree", { sessionId }, [
    "turn_end",
    "session_resumed",
  ]);
  const exchanges = useMemo(() => exchangesOf(data?.nodes ?? []), [data]);
  const task = useTask();
  const list = useRef<HTMLOListElement>(null);
  useLayoutEffect(() => {
    list.current?.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  }, [exchanges]);

  if (!data) return error ? <Note tone="danger">{messageOf(error)}</Note> : null;
  if (!exchanges.length) return <EmptyState icon={GitBranch} title="Nothing has been said in this session yet" />;
  const act = (work: () => Promise<unknown>) => () => task.doing || task.run("Working", () => work().then(onDone));
  const current = exchanges.findLast(({ asked }) => asked.active);
  return (
    <div class="session-tree">
      <ol ref={list} aria-label="Messages">
        {exchanges.map((exchange) => (
          <Row
            key={exchange.asked.entryId}
            exchange={exchange}
            current={exchange === current}
            onFork={act(() => fork(sessionId, exchange.asked.entryId))}
            onResume={act(() => call("session_resume", { sessionId, position: exchange.answer?.entryId }))}
          />
        ))}
      </ol>
      {task.failure && <Note tone="danger">{task.failure}</Note>}
      <footer>
        <p class="faint spacer">Only the conversation branches. To take back edits, rewind their turn.</p>
        <Button icon={Copy} onClick={act(() => fork(sessionId))}>
          Fork it all
        </Button>
      </footer>
    </div>
  );
}
