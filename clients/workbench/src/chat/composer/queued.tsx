// Messages that wait for a turn, and those that were left unsent when their turn was stopped or failed.

import { CornerDownRight } from "lucide-preact";
import { type ComponentChildren, h } from "preact";
import { Badge, Button, persisted } from "../../ui";
import { withoutContext } from "../context";
import type { ChatState, UnsentMessage } from "../state";
import { draftOf } from "./draft";
import { focusMessageBox } from "./focus";

const MAX_TAKEN_IDS = 200;

/** The host lists a message until the next turn, although it is back in a draft. */
const takenIds = persisted<readonly string[]>("unsent-taken", []);

const wordsOf = ({ text, displayContent }: UnsentMessage) => displayContent ?? withoutContext(text);

/** They go before what has been typed since. */
export function takeBack(sessionId: string, messages: UnsentMessage[]): void {
  const fresh = messages.filter(({ id }) => !takenIds.value.includes(id));
  if (!fresh.length) return;
  const draft = draftOf(sessionId);
  draft.text.value = [...fresh.map(wordsOf), draft.text.value].filter(Boolean).join("\n\n");
  draft.images.value = [...fresh.flatMap(({ images = [] }) => images), ...draft.images.value];
  takenIds.value = [...takenIds.value, ...fresh.map(({ id }) => id)].slice(-MAX_TAKEN_IDS);
  focusMessageBox();
}

function Line({ text, children }: { text: string; children?: ComponentChildren }) {
  return (
    <p class="line queued">
      <CornerDownRight />
      <span class="truncate spacer">{text}</span>
      {children}
    </p>
  );
}

export function Queued({ sessionId, state: { queues, unsent = [] } }: { sessionId: string; state: ChatState }) {
  const untaken = unsent.filter(({ id }) => !takenIds.value.includes(id));
  const waiting = (text: string, label: string) => h(Line, { text: withoutContext(text) }, <Badge>{label}</Badge>);
  return (
    <>
      {queues.steering.map((text) => waiting(text, "Steering"))}
      {queues.followUp.map((text) => waiting(text, "Afterwards"))}
      {untaken.map((message) => (
        <Line key={message.id} text={wordsOf(message)}>
          <Badge tone="warning">Not sent</Badge>
          <Button variant="ghost" onClick={() => takeBack(sessionId, [message])}>
            Edit
          </Button>
        </Line>
      ))}
    </>
  );
}
