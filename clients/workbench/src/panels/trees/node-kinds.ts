import {
  ArrowRight,
  Check,
  Clock,
  Columns2,
  Diamond,
  Dices,
  Eye,
  GitFork,
  Hourglass,
  type LucideIcon,
  RefreshCw,
  Repeat,
  Shuffle,
  ToggleLeft,
  X,
  Zap,
} from "lucide-preact";
import { titled } from "../../ui";
import type { TreeNode } from "./watch";

const ICONS: Record<string, LucideIcon> = {
  selector: GitFork,
  sequence: ArrowRight,
  random_selector: Shuffle,
  random_sequence: Shuffle,
  parallel: Columns2,
  action: Zap,
  succeed: Check,
  succeeder: Check,
  fail: X,
  failer: X,
  wait: Clock,
  wait_until_stopped: Clock,
  condition: Diamond,
  wait_for_condition: Diamond,
  service: RefreshCw,
  repeat: Repeat,
  inverter: ToggleLeft,
  observer: Eye,
  random: Dices,
};

export function iconOf(node: TreeNode): LucideIcon {
  return ICONS[node.type] ?? Hourglass;
}

/** Its title, and a second line that says what the title does not. */
export function labelsOf({ type, name, about }: TreeNode): [string, string] {
  const kind = titled(type);
  const speaksForItself = type === "action" || type === "condition";
  if (name) return [name, speaksForItself ? about : `${kind} ${about}`.trim()];
  return speaksForItself ? [about, kind] : [`${kind} ${about}`.trim(), ""];
}
