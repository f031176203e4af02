/** Over the viewport, in its positioned pane. It renders nothing unless the project is empty. */
export function Welcome() {
  return null;
}

/** The chat shows it while no model is set up, and in a dialog for adding another. `onDone` says that one is ready. */
export function ModelSetup(_: { onDone(): void }) {
  return null;
}
