// What several panels show in the same way.

import { Unplug } from "lucide-preact";
import { type ComponentChildren, Fragment } from "preact";
import { isAbsent, messageOf } from "../host";
import { EmptyState, Note } from "../ui";

/** In place of a panel's contents, until it has them. `worker` is the one that they come from. */
export function Awaited({ error, worker }: { error: unknown; worker?: string }) {
  if (!error) return null;
  if (worker && isAbsent(error)) return <EmptyState icon={Unplug} title={`The ${worker} worker is not running`} />;
  return (
    <div class="panel-notes">
      <Note tone="danger">{messageOf(error)}</Note>
    </div>
  );
}

export function Problems({ problems }: { problems: readonly string[] }) {
  if (!problems.length) return null;
  return (
    <div class="panel-notes">
      {problems.map((problem) => (
        <Note key={problem} tone="warning">
          {problem}
        </Note>
      ))}
    </div>
  );
}

/** Names and values. A value that is undefined is left out. */
export function Facts({ facts, mono }: { facts: readonly (readonly [string, ComponentChildren])[]; mono?: boolean }) {
  return (
    <dl class={`panel-facts ${mono ? "mono" : ""}`}>
      {facts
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

/** "scene_operation" as "Scene operation". */
export function titled(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}
