import { SessionBar } from "../sessions";

export function Chat() {
  return (
    <header class="toolbar">
      <SessionBar />
    </header>
  );
}
