// The selection, as context for the next prompt.

import { computed, signal } from "@preact/signals";
import { selection } from "../scene/selection";

const MAX_SELECTED = 10_000;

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

/** The `selection` of a message. */
export function selectedObjects(): { id: string; path: string; world: string }[] {
  return context.value.slice(0, MAX_SELECTED).map(({ id, path, world }) => ({ id, path, world }));
}

/** Messages that version 0.1 stored have the selection at the end of their text. */
export function withoutContext(text: string): string {
  return text.split("\n\n[Selected in the editor")[0] ?? text;
}
