import { SearchX, ShieldQuestionMark } from "lucide-preact";
import { useState } from "preact/hooks";
import { useQuery } from "../../host";
import { Badge, EmptyState, RiskBadge, SearchField, Select, titled } from "../../ui";
import { Awaited } from "../parts";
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
  const [search, setSearch] = useState("");
  const [category, setCategory] = useState("");
  const [picked, setPicked] = useState("");
  const manifest = useQuery<{ capabilities: Tool[] }>("manifest", {}, ["manifest_changed", "engines_changed"]);
  if (!manifest.data) return <Awaited error={manifest.error} />;

  const tools = manifest.data.capabilities
    .filter((each) => each.kind === "tool" && !each.alias)
    .sort((a, b) => a.displayName.localeCompare(b.displayName));
  const used = tools.map((each) => [each.category, titled(each.category)]).sort();
  const categories = Object.fromEntries([["", "All categories"], ...used]);
  const shown = tools.filter((each) => matches(each, search) && ["", each.category].includes(category));
  const tool = shown.find((each) => each.name === picked) ?? shown[0];
  return (
    <>
      <div class="toolbar">
        <SearchField label="Search tools" value={search} onChange={setSearch} />
        <Select label="Category" value={category} options={categories} onChange={setCategory} />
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
            onPick={setPicked}
          />
          <ToolDetail key={tool.name} tool={tool} onChanged={manifest.refresh} />
        </div>
      ) : (
        <EmptyState icon={SearchX} title="No tool matches" />
      )}
    </>
  );
}
