/** Fills the middle pane, a positioned flex column. A maximized panel hides it, at size zero. */
export function Viewport() {
  return null;
}
