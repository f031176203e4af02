import { ChevronLeft, ChevronRight, ScrollText } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { currentSession, usePolled, useQuery } from "../../host";
import { EmptyState, IconButton, SearchField, Select } from "../../ui";
import { Awaited } from "../parts";
import { PickList } from "../pick-list";
import { type AuditEntry, EntryDetail, EntryRow } from "./entry";
import { ExportMenu } from "./export-menu";

interface AuditPage {
  entries: AuditEntry[];
  before?: number;
}

const PAGE = 100;

const CALLERS = { model: "The agent", session: "This session", person: "Not the agent", all: "Anyone" };
const OUTCOMES = {
  any: "Any outcome",
  ok: "Succeeded",
  failed: "Failed",
  confirmed: "Confirmed",
  declined: "Declined",
};

type Caller = keyof typeof CALLERS;
type Outcome = keyof typeof OUTCOMES;

function filterOf(text: string, caller: Caller, outcome: Outcome): object {
  const who = caller === "session" ? { sessionId: currentSession.value } : caller === "all" ? {} : { origin: caller };
  const failed = { ok: false, failed: true }[outcome as string];
  const decision = outcome === "confirmed" || outcome === "declined" ? outcome : undefined;
  return { text: text.trim() || undefined, sums: false, ...who, failed, decision };
}

function Entries({ filter }: { filter: object }) {
  const [pages, setPages] = useState<number[]>([]);
  const [picked, setPicked] = useState<AuditEntry>();
  const asked = { ...filter, limit: PAGE, before: pages.at(-1) };
  const { data, error, refresh } = useQuery<AuditPage>("audit_read", asked);
  // A search may read the whole log, so it is made again only when the log has grown.
  const newest = usePolled<AuditPage>("audit_read", { limit: 1, sums: false }, ["turn_end"]).data?.entries[0]?.number;
  useEffect(refresh, [newest]);
  if (!data) return <Awaited error={error} />;

  const entries = data.entries.toReversed();
  const older = data.before;
  // A call that ends is given a new number, and one that is being read may have left the page.
  const entry = picked ? (entries.find((each) => each.callId === picked.callId) ?? picked) : entries[0];
  if (!entry) {
    return (
      <EmptyState icon={ScrollText} title="No calls match">
        Every call to a tool is recorded here, with its arguments and its result.
      </EmptyState>
    );
  }
  return (
    <div class="panel-split">
      <div class="audit-list">
        <PickList
          label="Calls"
          picks={entries.map((each) => ({ id: `${each.number}`, content: <EntryRow entry={each} /> }))}
          picked={`${entry.number}`}
          onPick={(number) => setPicked(entries.find((each) => `${each.number}` === number))}
        />
        {(older !== undefined || pages.length > 0) && (
          <nav aria-label="Pages">
            <IconButton
              icon={ChevronLeft}
              label="Newer calls"
              disabled={!pages.length}
              onClick={() => setPages(pages.slice(0, -1))}
            />
            Page {pages.length + 1}
            <IconButton
              icon={ChevronRight}
              label="Older calls"
              disabled={older === undefined}
              onClick={() => older !== undefined && setPages([...pages, older])}
            />
          </nav>
        )}
      </div>
      <EntryDetail key={entry.number} entry={entry} />
    </div>
  );
}

export function AuditPanel() {
  const [text, setText] = useState("");
  const [caller, setCaller] = useState<Caller>("model");
  const [outcome, setOutcome] = useState<Outcome>("any");
  const filter = filterOf(text, caller, outcome);
  return (
    <>
      <div class="toolbar audit-bar">
        <SearchField label="Search calls" value={text} onChange={setText} />
        <Select label="Caller" value={caller} options={CALLERS} onChange={setCaller} />
        <Select label="Outcome" value={outcome} options={OUTCOMES} onChange={setOutcome} />
        <span class="spacer" />
        <ExportMenu filter={filter} />
      </div>
      <Entries key={JSON.stringify(filter)} filter={filter} />
    </>
  );
}
