// Messages that were queued when their turn was stopped or failed. The host never sends them.

import { CornerDownRight } from "lucide-preact";
import { Badge, Button, persisted } from "../ui";
import { withoutContext } from "./context";
import { draftOf } from "./draft";
import { focusMessageBox } from "./focus";
import type { ImageBlock } from "./messages";

export interface UnsentMessage {
  id: string;
  text: string;
  displayContent?: string;
  images?: ImageBlock[];
}

const REMEMBERED = 200;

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
  takenIds.value = [...takenIds.value, ...fresh.map(({ id }) => id)].slice(-REMEMBERED);
  focusMessageBox();
}

export function Unsent({ sessionId, messages }: { sessionId: string; messages: UnsentMessage[] }) {
  return (
    <>
      {messages
        .filter(({ id }) => !takenIds.value.includes(id))
        .map((message) => (
          <p key={message.id} class="line queued">
            <CornerDownRight />
            <span class="truncate spacer">{wordsOf(message)}</span>
            <Badge tone="warning">Not sent</Badge>
            <Button variant="ghost" onClick={() => takeBack(sessionId, [message])}>
              Edit
            </Button>
          </p>
        ))}
    </>
  );
}
