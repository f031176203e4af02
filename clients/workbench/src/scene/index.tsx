/** Fills the upper pane on the right, a flex column, and brings its own `.toolbar`. */
export function Hierarchy() {
  return null;
}

/** Fills the lower pane on the right, likewise. */
export function Inspector() {
  return null;
}

/** In the middle of the title bar. */
export function PlayControls() {
  return null;
}
