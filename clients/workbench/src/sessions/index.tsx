/** Fills the `.toolbar` above the chat: the current session's title, and the ways to another. */
export function SessionBar() {
  return null;
}
