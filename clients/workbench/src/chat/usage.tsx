import { useQuery } from "../host";

interface Stats {
  tokens: { input: number; output: number; cacheRead: number; cacheWrite: number; total: number };
  cost: number;
  contextUsage?: { contextWindow: number; percent?: number };
}

const brief = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const whole = new Intl.NumberFormat("en");

/** The session's tokens and cost, and how full the model's context is. */
export function Usage({ sessionId }: { sessionId: string }) {
  const { data } = useQuery<Stats>("session_stats", { sessionId }, ["message_start", "turn_end", "compaction_end"]);
  if (!data?.tokens.total) return null;
  const { tokens, cost, contextUsage } = data;
  const parts = [`${brief.format(tokens.total)} tokens`];
  if (cost) parts.push(`$${cost.toFixed(cost < 0.1 ? 4 : 2)}`);
  if (contextUsage?.percent !== undefined) parts.push(`${Math.round(contextUsage.percent)}% of context`);
  const detail = [
    `Input: ${whole.format(tokens.input)}`,
    `Output: ${whole.format(tokens.output)}`,
    `Read from the cache: ${whole.format(tokens.cacheRead)}`,
    `Written to the cache: ${whole.format(tokens.cacheWrite)}`,
  ];
  return (
    <output class="truncate" aria-label="Usage" aria-live="off" title={detail.join("\n")}>
      {parts.join(" · ")}
    </output>
  );
}
