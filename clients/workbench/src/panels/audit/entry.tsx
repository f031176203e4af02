import { Bot, Check, CircleDashed, X } from "lucide-preact";
import { Badge, Note, type Risk, RiskBadge, titled } from "../../ui";
import { Facts, Json } from "../parts";

export interface AuditEntry {
  number: number;
  time: number;
  outcome: "ok" | "failed" | "unfinished" | "lost";
  name: string;
  callId?: string;
  caller?: string;
  role?: string;
  user?: string;
  origin?: "person" | "model";
  sessionId?: string;
  risk?: Risk;
  decision?: string;
  arguments?: unknown;
  result?: unknown;
  errorCode?: string;
  error?: string;
  durationMs?: number;
  count?: number;
}

const MARKS = {
  ok: <Check class="state-mark tone-success" aria-label="Succeeded" />,
  failed: <X class="state-mark tone-danger" aria-label="Failed" />,
  unfinished: <CircleDashed class="state-mark tone-warning" aria-label="Unfinished" />,
  lost: <CircleDashed class="state-mark tone-danger" aria-label="Lost" />,
};
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

function nameOf(entry: AuditEntry): string {
  return entry.outcome === "lost" ? `${entry.count} entries were lost` : entry.name;
}

function durationOf({ durationMs }: AuditEntry): string | undefined {
  if (durationMs === undefined) return undefined;
  return durationMs < 1000 ? `${Math.ceil(durationMs)} ms` : `${(durationMs / 1000).toFixed(1)} s`;
}

export function EntryRow({ entry }: { entry: AuditEntry }) {
  return (
    <>
      {MARKS[entry.outcome]}
      <time class="faint">{CLOCK.format(entry.time * 1000)}</time>
      <span class="truncate spacer">{nameOf(entry)}</span>
      {entry.origin === "model" && <Bot class="faint" aria-label="By the agent" />}
    </>
  );
}

export function EntryDetail({ entry }: { entry: AuditEntry }) {
  return (
    <section class="panel-detail" aria-label="Call">
      <header>
        <h3 class="truncate spacer">
          <code>{nameOf(entry)}</code>
        </h3>
        <span class="faint">{durationOf(entry)}</span>
        {entry.decision && <Badge>{titled(entry.decision)}</Badge>}
        {entry.risk && <RiskBadge risk={entry.risk} />}
      </header>
      {entry.errorCode && <Note tone="warning">{`${entry.errorCode}: ${entry.error}`}</Note>}
      {entry.outcome === "unfinished" && <Note>It is still running, or the host stopped before it ended.</Note>}
      <h4>Arguments</h4>
      <Json value={entry.arguments ?? {}} />
      {entry.result != null && (
        <>
          <h4>Result</h4>
          <Json value={entry.result} />
        </>
      )}
      <Facts
        facts={{
          Time: new Date(entry.time * 1000).toLocaleString(),
          Caller: entry.caller && `${entry.caller} (${entry.origin}, ${entry.role})`,
          User: entry.user,
          Session: entry.sessionId,
          Call: entry.callId,
        }}
      />
    </section>
  );
}
