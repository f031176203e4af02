import { Redo2, Undo2 } from "lucide-preact";
import { h } from "preact";
import { useState } from "preact/hooks";
import { call, messageOf, useQuery } from "../../host";
import { Badge, Button, Note } from "../../ui";
import { DiffLines } from "./code";
import { Disclosure } from "./disclosure";

interface Difference {
  kind: string;
  action: "created" | "changed" | "deleted";
  subject: string;
  diff?: string;
}

interface Diff {
  total: number;
  changes: Difference[];
  conflicts: { subject: string; message: string }[];
  notUndoable: { name: string; detail: string }[];
  undone: boolean;
}

const SIGNS = { created: "+", changed: "~", deleted: "−" };
const SHOWN_AT_FIRST = 5;

/** What a turn changed, and the way to take it back. A turn that changed nothing, or too long ago, shows nothing. */
export function Changes({ sessionId, turnId }: { sessionId: string; turnId: string }) {
  const turn = { sessionId, clientTurnId: turnId };
  const { data: diff, refresh } = useQuery<Diff>("turn_diff", turn, ["undone"]);
  const [all, setAll] = useState(false);
  const [working, setWorking] = useState(false);
  const [refusal, setRefusal] = useState<string>();
  const [rewindId, setRewindId] = useState<string>();
  if (!diff?.total) return null;

  const attempt = async (work: Promise<unknown>) => {
    setWorking(true);
    setRefusal(await work.then(() => undefined, messageOf));
    setWorking(false);
    refresh();
  };
  const rewind = () => {
    const id = crypto.randomUUID();
    attempt(call("turn_rewind", turn, { id }).then(() => setRewindId(id)));
  };
  const restore = () => attempt(call("call_undo", { callId: rewindId }));
  const listed = all ? diff.changes : diff.changes.slice(0, SHOWN_AT_FIRST);
  const unlisted = (diff.total - listed.length).toLocaleString();
  return (
    <section class={`changes ${diff.undone ? "undone" : ""}`} aria-label="Changes">
      <header>
        <h3>{diff.total === 1 ? "1 change" : `${diff.total.toLocaleString()} changes`}</h3>
        {diff.undone && <Badge>Rewound</Badge>}
        <span class="spacer" />
        {(!diff.undone || rewindId || working) && (
          // It is one button, and never `disabled`, so that it keeps the keyboard's focus. A double click counts once.
          <Button
            variant="ghost"
            icon={diff.undone ? Redo2 : Undo2}
            aria-disabled={working}
            onClick={({ detail }) => !working && detail < 2 && (diff.undone ? restore() : rewind())}
          >
            {diff.undone ? "Restore" : "Rewind"}
          </Button>
        )}
      </header>
      {listed.map((change) => h(Change, change))}
      {listed.length < diff.changes.length ? (
        <Button variant="ghost" onClick={() => setAll(true)}>
          {unlisted} more
        </Button>
      ) : (
        listed.length < diff.total && <p>and {unlisted} more</p>
      )}
      {diff.notUndoable.map(({ name, detail }) => h("p", null, `A rewind leaves what ${name} did: ${detail}`))}
      {diff.conflicts.length > 0 && !refusal && (
        <p>Changed since, so a rewind would be refused: {diff.conflicts.map((each) => each.subject).join(", ")}</p>
      )}
      {refusal && <Note tone="danger">{refusal}</Note>}
    </section>
  );
}

function Change({ kind, action, subject, diff }: Difference) {
  const line = (
    <>
      <span class={`sign ${action}`} role="img" aria-label={action}>
        {SIGNS[action]}
      </span>
      <span class="subject truncate" title={subject}>
        {subject}
      </span>
      <span>{kind}</span>
    </>
  );
  if (!diff) return <div class="line">{line}</div>;
  return (
    <Disclosure summary={line}>
      <DiffLines diff={diff} />
    </Disclosure>
  );
}
