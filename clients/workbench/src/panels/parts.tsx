// What several panels show in the same way.

import { Unplug } from "lucide-preact";
import { type ComponentChildren, Fragment } from "preact";
import { isAbsent, messageOf } from "../host";
import { EmptyState, Note, type Tone } from "../ui";

/** In place of a panel's contents, until it has them. `worker` is the one that they come from. */
export function Awaited({ error, worker }: { error: unknown; worker?: string }) {
  if (!error) return null;
  if (worker && isAbsent(error)) return <EmptyState icon={Unplug} title={`The ${worker} worker is not running`} />;
  return <Notes tone="danger" texts={[messageOf(error)]} />;
}

/** Across the top of a panel. */
export function Notes({ tone, texts }: { tone?: Tone; texts: readonly string[] }) {
  if (!texts.length) return null;
  return (
    <div class="panel-notes">
      {texts.map((text) => (
        <Note key={text} tone={tone}>
          {text}
        </Note>
      ))}
    </div>
  );
}

/** Names and values. A value that is undefined is left out. */
export function Facts({ facts, mono }: { facts: Record<string, ComponentChildren>; mono?: boolean }) {
  return (
    <dl class={`panel-facts ${mono ? "mono" : ""}`}>
      {Object.entries(facts)
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => (
          <Fragment key={name}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </Fragment>
        ))}
    </dl>
  );
}

export function Json({ value }: { value: unknown }) {
  return <pre class="panel-json">{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</pre>;
}
