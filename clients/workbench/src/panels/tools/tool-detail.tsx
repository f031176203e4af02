import { call } from "../../host";
import { Badge, Note, RiskBadge, Select, Switch, titled, toastError } from "../../ui";
import { Json } from "../parts";
import { type Schema, type Tool, typeOf } from "./tool";

const ASKING = { ask: "Always ask", risky: "Ask if it is risky", allow: "Always allow" };

/** Descriptions are plain text, but for names in backticks. */
function withCode(text: string) {
  return text.split(/`([^`\n]+)`/).map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}

function Arguments({ schema }: { schema: Schema }) {
  const fields = Object.entries(schema.properties ?? {});
  if (!fields.length) return <p class="faint">It takes no arguments.</p>;
  return (
    <dl class="tool-arguments">
      {fields.map(([name, field]) => (
        <div key={name}>
          <dt>
            <code>{name}</code> <span class="faint">{typeOf(field)}</span>
            {schema.required?.includes(name) && <span class="tool-required"> required</span>}
          </dt>
          {field.description && <dd>{withCode(field.description)}</dd>}
        </div>
      ))}
    </dl>
  );
}

export function ToolDetail({ tool, onChanged }: { tool: Tool; onChanged(): void }) {
  const configure = (change: object) =>
    call("tool_configure", { name: tool.name, ...change })
      .catch(toastError)
      .finally(onChanged);
  const setAsking = (asking: keyof typeof ASKING) => {
    const enabled = tool.enabled === tool.enabledByDefault ? undefined : tool.enabled;
    configure(asking === "risky" ? { reset: true, enabled } : { requiresConfirmation: asking === "ask" });
  };
  const alwaysRisky = tool.risk === "high" || tool.risk === "critical";
  const asking = tool.alwaysAllowed ? "allow" : tool.requiresConfirmation ? "ask" : "risky";
  const options = alwaysRisky && asking !== "risky" ? { ask: ASKING.ask, allow: ASKING.allow } : ASKING;
  return (
    <section class="panel-detail" aria-label="Tool">
      <header>
        <h3 class="truncate spacer">
          <code>{tool.name}</code>
        </h3>
        <span class="faint">{tool.enabled ? "On" : "Off"}</span>
        <Switch label="Enabled" value={tool.enabled} onChange={(enabled) => configure({ enabled })} />
      </header>
      <div class="panel-badges">
        <RiskBadge risk={tool.risk} />
        <Badge>{titled(tool.category)}</Badge>
        {tool.undoable && <Badge>Undoable</Badge>}
        <span class="faint">from {tool.owner}</span>
      </div>
      <div class="tool-asking">
        When the agent calls it
        <Select label="When the agent calls it" value={asking} options={options} onChange={setAsking} />
      </div>
      {tool.unavailable && <Note tone="warning">{tool.unavailable}</Note>}
      <p class="panel-prose">{withCode(tool.description)}</p>
      <Arguments schema={tool.inputSchema} />
      <details>
        <summary>JSON schema</summary>
        <Json value={tool.inputSchema} />
      </details>
    </section>
  );
}
