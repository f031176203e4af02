// Slash commands. The kernel runs them, and what they say is no part of the session.

import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import { useState } from "preact/hooks";
import { call, hasCode, messageOf, useQuery } from "../../host";
import { IconButton, Spinner } from "../../ui";
import { Markdown } from "../history/markdown";
import { type Draft, draftOf } from "./draft";
import { focusMessageBox } from "./focus";

interface CommandInfo {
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

/** The commands that begin as the draft does, while it is a slash and at most a word. */
export function useCompletion(draft: Draft) {
  const start = /^\/([\w-]*)$/.exec(draft.text.value)?.[1];
  const all = useQuery<{ commands: CommandInfo[] }>("command_list", start === undefined ? null : {}).data?.commands;
  const [{ at, steps, closed }, setMoves] = useState({ at: start, steps: 0, closed: false });
  const hidden = start === undefined || (at === start && closed);
  const matches = hidden ? [] : (all ?? []).filter(({ name }) => name.startsWith(start));
  const moved = at === start ? steps : 0;
  const active = matches.at(moved % matches.length);
  const choose = ({ name }: CommandInfo) => {
    draft.text.value = `/${name} `;
    focusMessageBox();
  };
  const takes = ({ key, shiftKey }: KeyboardEvent): boolean => {
    if (!active || shiftKey) return false;
    const step = { ArrowDown: 1, ArrowUp: -1, Escape: 0 }[key];
    if (step !== undefined) setMoves({ at: start, steps: moved + step, closed: key === "Escape" });
    else if (key === "Tab" || (key === "Enter" && `/${active.name}` !== draft.text.value)) choose(active);
    else return false;
    return true;
  };
  return { matches, active, choose, takes };
}

const reveal = (element: Element | null) => void element?.scrollIntoView({ block: "nearest" });

/** The message box keeps the focus, and moves `active` with the arrow keys. */
export function CommandMenu({ matches, active, choose }: ReturnType<typeof useCompletion>) {
  if (!active) return null;
  return (
    <div id="commands" class="command-menu floating" role="listbox" aria-label="Commands" tabIndex={-1}>
      {matches.map((command) => (
        <button
          key={command.name}
          ref={command === active ? reveal : null}
          id={`command-${command.name}`}
          type="button"
          class="choice"
          role="option"
          tabIndex={-1}
          aria-selected={command === active}
          title={`${command.usage}\n${command.description}`}
          onClick={() => choose(command)}
        >
          <code>/{command.name}</code>
          <span class="muted truncate">{command.description}</span>
        </button>
      ))}
    </div>
  );
}
