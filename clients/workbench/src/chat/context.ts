// The selection, as context for the next prompt.

import { computed, signal } from "@preact/signals";
import { selection } from "../shell/shared";

const LEAD = "\n\n[Selected in the editor";
const MOST_LISTED = 50;

const selectedIds = computed(() => selection.value.map((object) => object.id).join());
const dropped = signal(false);
selectedIds.subscribe(() => {
  dropped.value = false;
});

export const context = computed(() => (dropped.value ? [] : selection.value));

/** Until something else is selected. The objects themselves stay selected. */
export function dropContext(): void {
  dropped.value = true;
}

/** The model is told of the selection, and people are shown only what was typed. */
export function withContext(typed: string): { text: string; displayContent?: string } {
  const objects = context.value;
  if (!objects[0]) return { text: typed };
  const listed = JSON.stringify(objects.slice(0, MOST_LISTED).map(({ id, path }) => ({ id, path })));
  const rest = objects.length > MOST_LISTED ? ` and ${objects.length - MOST_LISTED} more` : "";
  return { text: `${typed}${LEAD}, in the world "${objects[0].world}": ${listed}${rest}]`, displayContent: typed };
}

export function withoutContext(text: string): string {
  return text.split(LEAD)[0] ?? text;
}
