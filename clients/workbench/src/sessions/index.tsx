import "./sessions.css";
import { ChevronDown, GitBranch, MessageSquarePlus, Pencil } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { call, currentSession, onEvent } from "../host";
import { Button, Dialog, IconButton, Popover, toastError } from "../ui";
import { SessionList, titleOf, useSessions } from "./session-list";
import { SessionTree } from "./session-tree";

function NameField({ title, onClose }: { title: string; onClose(): void }) {
  const field = useRef<HTMLInputElement>(null);
  const sessionId = useRef(currentSession.peek());
  useLayoutEffect(() => {
    field.current?.focus();
    field.current?.select();
  }, []);
  const rename = (name: string) => {
    if (name && name !== title) call("session_rename", { sessionId: sessionId.current, name }).catch(toastError);
    onClose();
  };
  return (
    <input
      ref={field}
      class="input spacer"
      aria-label="Session name"
      placeholder="Enter saves, Escape cancels"
      defaultValue={title}
      onBlur={onClose}
      onKeyDown={(event) => {
        if (event.isComposing || (event.key !== "Enter" && event.key !== "Escape")) return;
        event.preventDefault();
        event.stopPropagation();
        rename(event.key === "Enter" ? event.currentTarget.value.trim() : "");
      }}
    />
  );
}

/** Fills the `.toolbar` above the chat: the current session's title, and the ways to another. */
export function SessionBar() {
  const { data: listing, refresh } = useSessions([]);
  const [anchor, setAnchor] = useState<Element>();
  const [shown, setShown] = useState<"name" | "tree">();
  const sessionId = currentSession.value;
  const session = listing?.sessions.find((each) => each.sessionId === sessionId);
  // Turns matter only until the first message has given this one a title.
  const titled = Boolean(session?.title);
  useLayoutEffect(() => (titled ? undefined : onEvent(["message_end"], refresh)), [titled]);
  const close = () => setShown(undefined);
  const bar = useRef<HTMLDivElement>(null);
  const endRenaming = () => {
    close();
    requestAnimationFrame(() => {
      if (document.activeElement === document.body) bar.current?.querySelector("button")?.focus();
    });
  };
  return (
    <div class="session-bar" ref={bar}>
      {shown === "name" ? (
        <NameField title={session?.title ?? ""} onClose={endRenaming} />
      ) : (
        <div class="session-name">
          <Button
            variant="ghost"
            aria-label={`Sessions: ${titleOf(session)}`}
            aria-haspopup="dialog"
            onClick={(event) => setAnchor(event.currentTarget)}
          >
            <bdi class="truncate">{titleOf(session)}</bdi>
            <ChevronDown />
          </Button>
          <IconButton icon={Pencil} label="Rename the session" onClick={() => setShown("name")} />
        </div>
      )}
      <IconButton icon={GitBranch} label="Session tree and forks" onClick={() => setShown("tree")} />
      <IconButton icon={MessageSquarePlus} label="New session" onClick={() => call("session_new").catch(toastError)} />
      {anchor && listing && (
        <Popover anchor={anchor} label="Sessions" class="session-menu" onClose={() => setAnchor(undefined)}>
          <SessionList known={listing} onChosen={() => setAnchor(undefined)} />
        </Popover>
      )}
      {shown === "tree" && sessionId && (
        <Dialog label="Session tree" onClose={close}>
          <SessionTree sessionId={sessionId} onDone={close} />
        </Dialog>
      )}
    </div>
  );
}
