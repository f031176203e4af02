import "./panels.css";
import { Cpu, MessageSquareText, Network, ScrollText, Wrench } from "lucide-preact";
import { AuditPanel } from "./audit/audit-panel";
import { PromptPanel } from "./prompt/prompt-panel";
import { ToolsPanel } from "./tools/tools-panel";
import { TreesPanel } from "./trees/trees-panel";
import { WorkersPanel } from "./workers/workers-panel";

/** The dock's tabs, in order. A view is mounted only while it shows, in a flex column that fills the dock. */
export const panels = [
  { id: "trees", title: "Trees", icon: Network, View: TreesPanel },
  { id: "tools", title: "Tools", icon: Wrench, View: ToolsPanel },
  { id: "audit", title: "Audit", icon: ScrollText, View: AuditPanel },
  { id: "prompt", title: "Prompt", icon: MessageSquareText, View: PromptPanel },
  { id: "workers", title: "Workers", icon: Cpu, View: WorkersPanel },
];
