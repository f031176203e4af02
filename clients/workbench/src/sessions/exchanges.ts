// A session's entries, gathered into what a person thinks of: a message of theirs, and all that answered it.

export interface OutlineEntry {
  entryId: string;
  parentId?: string;
  kind: string;
  text: string;
  active: boolean;
}

export interface Exchange {
  /** The user's message. */
  asked: OutlineEntry;
  /** The last reply. */
  answer?: OutlineEntry;
  toolCalls: number;
  /** How many branchings lie between it and the session's main line. */
  indent: number;
  startsBranch: boolean;
}

/** In reading order: a branch that was left comes right after the exchange that it follows, and is indented. */
export function exchangesOf(entries: readonly OutlineEntry[]): Exchange[] {
  const holders = new Map<string | undefined, Exchange | undefined>();
  const followers = new Map<Exchange | undefined, Exchange[]>();
  for (const entry of entries) {
    let holder = holders.get(entry.parentId);
    if (entry.kind === "user") {
      const exchange = { asked: entry, toolCalls: 0, indent: 0, startsBranch: false };
      followers.set(holder, [...(followers.get(holder) ?? []), exchange]);
      holder = exchange;
    } else if (holder && entry.kind === "assistant" && (entry.active || !holder.answer?.active)) {
      holder.answer = entry;
    } else if (holder && entry.kind === "toolResult") {
      holder.toolCalls++;
    }
    holders.set(entry.entryId, holder);
  }

  const ordered: Exchange[] = [];
  const waiting: Exchange[] = []; // A stack, since a long session is too deep to recurse through.
  const follow = (parent?: Exchange) => {
    const next = followers.get(parent) ?? [];
    const onMainLine = parent ? parent.asked.active : true;
    const onward = onMainLine ? next.find((each) => each.asked.active) : next.at(-1);
    for (const each of next) {
      each.startsBranch = each !== onward;
      each.indent = (parent?.indent ?? 0) + Number(each.startsBranch);
    }
    waiting.push(...(onward ? [onward] : []), ...next.filter((each) => each !== onward).reverse());
  };
  follow();
  for (let exchange = waiting.pop(); exchange; exchange = waiting.pop()) {
    ordered.push(exchange);
    follow(exchange);
  }
  return ordered;
}
