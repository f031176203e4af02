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

/** "scene_operation" as "Scene operation". */
export function titled(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1).replaceAll("_", " ");
}

const RISK_TONES: Record<Risk, Tone> = { low: "neutral", medium: "accent", high: "warning", critical: "danger" };

export function RiskBadge({ risk }: { risk: Risk }) {
  return <Badge tone={RISK_TONES[risk]}>{titled(risk)}</Badge>;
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
