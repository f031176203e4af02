/** The keys that edit the scene. */

import { deleteSelected, duplicateSelected, redo, undo } from "./edits";

/** For the viewport and the hierarchy. Returns whether the key meant something. */
export function editSelectionByKey(event: KeyboardEvent): boolean {
  if (event.key === "Delete" || event.key === "Backspace") deleteSelected();
  else if ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "d") duplicateSelected();
  else return false;
  return true;
}

/** Anywhere but in text that is being typed, which has an undo of its own. */
export function undoByKey(event: KeyboardEvent): void {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  const typing = event.target instanceof Element && event.target.matches(":read-write:not([data-settled]), dialog *");
  if (typing || (key !== "z" && key !== "y")) return;
  event.preventDefault();
  if (key === "y" || event.shiftKey) redo();
  else undo();
}
