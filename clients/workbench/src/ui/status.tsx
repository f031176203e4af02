import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";

export type Tone = "neutral" | "accent" | "success" | "warning" | "danger";
export type Risk = "low" | "medium" | "high" | "critical";

interface Toned {
  tone?: Tone;
  children: ComponentChildren;
}

export function Badge({ tone = "neutral", children }: Toned) {
  return <span class={`badge tone-${tone}`}>{children}</span>;
}

const RISKS: Record<Risk, [string, Tone]> = {
  low: ["Low", "neutral"],
  medium: ["Medium", "accent"],
  high: ["High", "warning"],
  critical: ["Critical", "danger"],
};

export function RiskBadge({ risk }: { risk: Risk }) {
  const [name, tone] = RISKS[risk];
  return <Badge tone={tone}>{name}</Badge>;
}

/** A sentence or two on a tinted ground, such as an error. */
export function Note({ tone = "neutral", children }: Toned) {
  return (
    <div class={`note tone-${tone}`} role={tone === "danger" ? "alert" : undefined}>
      {children}
    </div>
  );
}

export function EmptyState(props: { icon?: LucideIcon; title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      {props.icon && <props.icon />}
      <h3>{props.title}</h3>
      {props.children && <div>{props.children}</div>}
    </div>
  );
}

export function ProgressBar({ fraction, label }: { fraction: number; label: string }) {
  return <progress class="progress" aria-label={label} value={fraction} />;
}

export function Spinner() {
  return <span class="spinner" aria-hidden="true" />;
}
