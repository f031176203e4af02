/** The objects that are selected in the viewport or the hierarchy. They are context for the next prompt. */

import { computed, signal } from "@preact/signals";
import { world } from "./provider";
import { mirror } from "./watch";

export interface SelectedObject {
  id: string;
  name: string;
  path: string;
  world: string;
}

export const selection = signal<readonly SelectedObject[]>([]);
export const selectedIds = computed(() => new Set(selection.value.map((each) => each.id)));

/** Raise it to have the viewport frame the selection. */
export const frameRequests = signal(0);

/** The one that was chosen last, as it now is. */
export const inspected = computed(() => {
  mirror.revision.value;
  return mirror.objects.get(selection.value.at(-1)?.id ?? "");
});

function describe(id: string): SelectedObject[] {
  const item = mirror.objects.get(id);
  return item ? [{ id, name: item.name, path: mirror.pathOf(id), world: world.peek() }] : [];
}

/** With no id, it selects nothing. A click with a modifier key adds to the selection, or takes from it. */
export function select(id: string | undefined, click?: MouseEvent): void {
  const now = selection.peek();
  const chosen = id ? describe(id) : [];
  if (!(click?.shiftKey || click?.ctrlKey || click?.metaKey)) selection.value = chosen;
  else if (now.some((each) => each.id === id)) selection.value = now.filter((each) => each.id !== id);
  else selection.value = [...now, ...chosen];
}

/** For objects that a call has just made, which the mirror may not have yet. */
export function selectNew(made: Omit<SelectedObject, "world">[]): void {
  selection.value = made.map(({ id, name, path }) => ({ id, name, path, world: world.peek() }));
}

/** The selected objects that are not under another selected one. */
export function selectedRoots(): string[] {
  const ids = selectedIds.peek();
  return [...ids].filter((id) => mirror.lineage(id).filter((each) => ids.has(each.id)).length === 1);
}

mirror.listen((changed) => {
  const old = selection.peek();
  const now = old.flatMap((each) => (mirror.objects.has(each.id) || changed.has(each.id) ? describe(each.id) : each));
  if (JSON.stringify(now) !== JSON.stringify(old)) selection.value = now;
});

// A copy of a level has the same ids, and Delete must not take an object that nobody chose.
mirror.lastLevel.subscribe(() => {
  selection.value = [];
});
