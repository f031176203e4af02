import "./composer.css";
import { ArrowUp, Box, Square, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { call, connection, hasCode, messageOf } from "../../host";
import { IconButton, Note, toastError } from "../../ui";
import { context, dropContext, selectedObjects } from "../context";
import { Picture, readPicture } from "../pictures";
import type { UnsentMessage } from "../state";
import { CommandMenu, dismissCommand, isCommand, runCommand, useCompletion } from "./commands";
import { type Draft, draftOf, remove } from "./draft";
import { catchLostFocus, focusMessageBox, MESSAGE_BOX } from "./focus";
import { takeBack } from "./queued";
import { PushToTalk } from "./talk";

interface ComposerProps {
  sessionId: string;
  busy: boolean;
  /** The session's model, once it has one that is ready. */
  model?: string;
  onSent(): void;
  /** At the left of its buttons. */
  children: ComponentChildren;
}

/** Safari ends a composition before it sends the Enter that did so, but marks that key with this code. */
const COMPOSING_KEY_CODE = 229;

export function Composer({ sessionId, busy, model, onSent, children }: ComposerProps) {
  const draft = draftOf(sessionId);
  const sending = useRef(false);
  const [refusal, setRefusal] = useState<string>();
  const completion = useCompletion(draft);
  const [text, images] = [draft.text.value, draft.images.value];
  const canSend = connection.value === "connected" && (text.trim() !== "" || images.length > 0);

  useEffect(() => {
    setRefusal(undefined);
    catchLostFocus();
  }, [model]);

  const send = async (whenBusy: "steer" | "followUp") => {
    const [typed, attached] = [draft.text.value, draft.images.value];
    if (sending.current || connection.value !== "connected" || !(typed.trim() || attached.length)) return;
    setRefusal(undefined);
    focusMessageBox();
    onSent();
    if (isCommand(typed)) {
      remove(draft, typed, []);
      return runCommand(typed.trim(), sessionId).then(onSent);
    }
    dismissCommand();
    sending.current = true;
    try {
      const message = { text: typed.trim(), images: attached, selection: selectedObjects() };
      await call("chat_send", { ...message, sessionId, whenBusy });
      remove(draft, typed, attached);
      dropContext();
    } catch (error) {
      const unready = hasCode(error, "MODEL_NOT_CONFIGURED", "MODEL_NOT_DOWNLOADED");
      setRefusal(unready ? "Set up a model first. Your message is kept." : messageOf(error));
    }
    sending.current = false;
  };
  const stop = () => {
    focusMessageBox();
    call<{ unsent?: UnsentMessage[] }>("chat_abort", { sessionId }).then(
      ({ unsent = [] }) => takeBack(sessionId, unsent),
      toastError,
    );
  };
  const attach = (event: Event, transfer: DataTransfer | null) => {
    if (!transfer?.files.length) return;
    event.preventDefault();
    for (const file of transfer.files) {
      readPicture(file).then((image) => (draft.images.value = [...draft.images.value, image]), toastError);
    }
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.isComposing || event.keyCode === COMPOSING_KEY_CODE) return;
    if (completion.takes(event)) {
      event.preventDefault();
    } else if (event.key === "Enter" && !event.shiftKey) {
      event.preventDefault();
      send(event.altKey ? "followUp" : "steer");
    } else if (event.key === "Escape" && busy) {
      stop();
    }
  };

  return (
    <>
      {refusal && <Note tone="danger">{refusal}</Note>}
      <div class="composer">
        <CommandMenu {...completion} />
        <Attachments draft={draft} />
        <textarea
          id={MESSAGE_BOX}
          aria-label="Message"
          aria-controls={completion.active && "commands"}
          aria-activedescendant={completion.active && `command-${completion.active.name}`}
          placeholder={
            busy ? "Steer the agent, or Alt+Enter for afterwards" : "Describe a change, or type / for commands"
          }
          value={text}
          onInput={(event) => (draft.text.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
          onPaste={(event) => !event.clipboardData?.getData("text/plain") && attach(event, event.clipboardData)}
          onDrop={(event) => attach(event, event.dataTransfer)}
        />
        <footer>
          {children}
          <span class="spacer" />
          <PushToTalk draft={draft} />
          {busy && <IconButton variant="plain" class="stop" icon={Square} label="Stop" onClick={stop} />}
          <IconButton
            variant="primary"
            icon={ArrowUp}
            label={busy ? "Steer" : "Send"}
            disabled={!canSend}
            onClick={() => send("steer")}
          />
        </footer>
      </div>
    </>
  );
}

function Attachments({ draft }: { draft: Draft }) {
  const [objects, images] = [context.value, draft.images.value];
  if (!objects.length && !images.length) return null;
  return (
    <div class="attachments">
      {objects[0] && (
        <span class="chip" title={objects.length === 1 ? objects[0].path : undefined}>
          <Box />
          <span class="truncate">{objects.length === 1 ? objects[0].name : `${objects.length} objects`}</span>
          <IconButton icon={X} label="Leave the selection out" onClick={dropContext} />
        </span>
      )}
      {images.map((image) => (
        <span key={image} class="attached">
          <Picture image={image} label="Attached picture" />
          <IconButton variant="plain" icon={X} label="Remove the picture" onClick={() => remove(draft, "", [image])} />
        </span>
      ))}
    </div>
  );
}
