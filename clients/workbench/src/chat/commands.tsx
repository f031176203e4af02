// Slash commands. The kernel runs them, and what they say is no part of the session.

import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { call, hasCode, messageOf } from "../host";
import { IconButton, Spinner } from "../ui";
import { draftOf } from "./draft";
import { Markdown } from "./markdown";

export interface CommandInfo {
  name: string;
  usage: string;
  description: string;
}

interface CommandResult {
  text: string;
  ok: boolean;
  sessionId: string;
  draft?: string;
}

const latest = signal<(CommandResult & { line: string; running?: AbortController }) | undefined>(undefined);

/** Not a message that begins with a path. */
export function isCommand(text: string): boolean {
  return /^\s*\/[\w-]*(\s|$)/.test(text);
}

/** It also cancels one that is still running. */
export function dismissCommand(): void {
  latest.value?.running?.abort();
  latest.value = undefined;
}

export async function runCommand(line: string, sessionId: string): Promise<void> {
  dismissCommand();
  const running = new AbortController();
  const show = (text: string, more: object) => {
    latest.value = { line, sessionId, text, ok: true, ...more };
  };
  show("", { running });
  try {
    const result = await call<CommandResult>(
      "command_run",
      { text: line, sessionId },
      { signal: running.signal, onProgress: ({ message = "" }) => show(message, { running }) },
    );
    show(result.text, result);
    if (result.draft) draftOf(result.sessionId).text.value = result.draft;
  } catch (error) {
    if (!hasCode(error, "CANCELLED")) show(messageOf(error), { ok: false });
  }
}

export function CommandOutput({ sessionId }: { sessionId: string }) {
  const shown = latest.value;
  if (shown?.sessionId !== sessionId) return null;
  return (
    <section class={`command ${shown.ok ? "" : "failed"}`} aria-label="Command">
      <header>
        {shown.running && <Spinner />}
        <code class="truncate spacer">{shown.line}</code>
        <IconButton icon={X} label={shown.running ? "Cancel the command" : "Dismiss"} onClick={dismissCommand} />
      </header>
      {shown.text && <Markdown text={shown.text} />}
    </section>
  );
}

interface CommandMenuProps {
  commands: CommandInfo[];
  active: CommandInfo;
  onChoose(command: CommandInfo): void;
}

/** The message box keeps the focus, and moves `active` with the arrow keys. */
export function CommandMenu({ commands, active, onChoose }: CommandMenuProps) {
  const menu = useRef<HTMLDivElement>(null);
  useEffect(() => {
    menu.current?.querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest" });
  }, [active]);
  return (
    <div ref={menu} id="commands" class="command-menu floating" role="listbox" aria-label="Commands" tabIndex={-1}>
      {commands.map((command) => (
        <button
          key={command.name}
          id={`command-${command.name}`}
          type="button"
          role="option"
          tabIndex={-1}
          aria-selected={command === active}
          title={`${command.usage}\n${command.description}`}
          onClick={() => onChoose(command)}
        >
          <code>/{command.name}</code>
          <span class="muted truncate">{command.description}</span>
        </button>
      ))}
    </div>
  );
}
