import { useSignal } from "@preact/signals";
import { SearchX, ShieldQuestionMark } from "lucide-preact";
import { useQuery } from "../../host";
import { Badge, EmptyState, RiskBadge, SearchField } from "../../ui";
import { Select } from "../choices";
import { Awaited, titled } from "../parts";
import { PickList } from "../pick-list";
import { matches, type Tool } from "./tool";
import { ToolDetail } from "./tool-detail";

function ToolRow({ tool }: { tool: Tool }) {
  return (
    <>
      <span class={`truncate spacer ${tool.enabled ? "" : "faint"}`}>{tool.displayName}</span>
      {tool.enabled && tool.requiresConfirmation && <ShieldQuestionMark class="faint" aria-label="Asks first" />}
      {tool.enabled ? <RiskBadge risk={tool.risk} /> : <Badge>Off</Badge>}
    </>
  );
}

export function ToolsPanel() {
  const [search, category, picked] = [useSignal(""), useSignal(""), useSignal("")];
  const manifest = useQuery<{ capabilities: Tool[] }>("manifest", {}, ["manifest_changed", "engines_changed"]);
  if (!manifest.data) return <Awaited error={manifest.error} />;

  const tools = manifest.data.capabilities
    .filter((each) => each.kind === "tool" && !each.alias)
    .sort((a, b) => a.displayName.localeCompare(b.displayName));
  const categories = [...new Set(tools.map((each) => each.category))].sort();
  const shown = tools.filter((each) => matches(each, search.value) && ["", each.category].includes(category.value));
  const tool = shown.find((each) => each.name === picked.value) ?? shown[0];
  return (
    <>
      <div class="toolbar">
        <SearchField label="Search tools" value={search.value} onChange={(text) => (search.value = text)} />
        <Select
          label="Category"
          value={category.value}
          options={[["", "All categories"], ...categories.map((each) => [each, titled(each)] as const)]}
          onChange={(chosen) => (category.value = chosen)}
        />
        <span class="panel-count">
          {shown.length} of {tools.length}
        </span>
      </div>
      {tool ? (
        <div class="panel-split">
          <PickList
            label="Tools"
            picks={shown.map((each) => ({ id: each.name, content: <ToolRow tool={each} /> }))}
            picked={tool.name}
            onPick={(name) => (picked.value = name)}
          />
          <ToolDetail key={tool.name} tool={tool} onChanged={manifest.refresh} />
        </div>
      ) : (
        <EmptyState icon={SearchX} title="No tool matches" />
      )}
    </>
  );
}
