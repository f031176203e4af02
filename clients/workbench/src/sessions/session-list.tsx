import { Check } from "lucide-preact";
import type { TargetedKeyboardEvent } from "preact";
import { useState } from "preact/hooks";
import { call, currentSession, type Query, useQuery } from "../host";
import { Button, SearchField, Spinner, toast, toastError } from "../ui";

const LISTED = 200;

interface Session {
  sessionId: string;
  title: string;
  updatedAt: string;
  busy: boolean;
}

interface Sessions {
  sessions: Session[];
  total: number;
}

export function useSessions(refreshOn: readonly string[]): Query<Sessions> {
  return useQuery<Sessions>("session_list", { limit: LISTED }, ["session_changed", "session_renamed", ...refreshOn]);
}

export function titleOf(session: Session | undefined): string {
  return session?.title || "New session";
}

function ageOf({ updatedAt }: Session): string {
  const minutes = Math.floor((Date.now() - Date.parse(updatedAt)) / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes} min`;
  if (minutes < 24 * 60) return `${Math.floor(minutes / 60)} h`;
  return new Date(updatedAt).toLocaleDateString(undefined, { month: "short", day: "numeric" });
}

async function resume(sessionId: string): Promise<void> {
  const { skipped } = await call<{ skipped?: string }>("session_resume", { sessionId });
  if (skipped) toast(skipped, "warning");
}

function focusRowByKey(event: TargetedKeyboardEvent<HTMLElement>): void {
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  const at = stops.indexOf(event.target as HTMLElement);
  if (event.isComposing) return;
  if (event.key === "ArrowDown") stops[at + 1]?.focus();
  else if (event.key === "ArrowUp") stops[at - 1]?.focus();
  else if (event.key === "Enter" && at === 0) stops[1]?.click();
  else return;
  event.preventDefault();
}

/** `known` is shown until a fresh list comes. */
export function SessionList({ known, onChosen }: { known: Sessions; onChosen(): void }) {
  const { sessions, total } = useSessions(["turn_start", "turn_end"]).data ?? known;
  const [search, setSearch] = useState("");
  const current = currentSession.value;
  const shown = sessions.filter(
    (each) =>
      (each.title || each.sessionId === current) && titleOf(each).toLowerCase().includes(search.trim().toLowerCase()),
  );
  const choose = ({ sessionId }: Session) => {
    onChosen();
    resume(sessionId).catch(toastError);
  };
  return (
    <search class="session-list" onKeyDown={focusRowByKey}>
      <SearchField label="Search sessions" value={search} onChange={setSearch} />
      <div>
        {shown.map((each) => (
          <Button
            key={each.sessionId}
            variant="ghost"
            title={each.title}
            aria-current={each.sessionId === current}
            onClick={() => choose(each)}
          >
            {each.busy ? <Spinner /> : <Check />}
            <bdi class="truncate spacer">{titleOf(each)}</bdi>
            <span class="faint">{each.busy ? "Working" : ageOf(each)}</span>
          </Button>
        ))}
        {!shown.length && <p class="faint">No session matches.</p>}
        {total > sessions.length && (
          <p class="faint">
            These are among the latest {sessions.length} of {total}.
          </p>
        )}
      </div>
    </search>
  );
}
