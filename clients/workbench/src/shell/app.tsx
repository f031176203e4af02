import "./shell.css";
import type { Signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { Chat } from "../chat";
import { connection, following, onEvent } from "../host";
import { Hierarchy, Inspector } from "../scene";
import { EmptyState, persisted, Toasts, toast } from "../ui";
import { Viewport } from "../viewport/viewport";
import { Welcome } from "../welcome";
import { Boundary } from "./boundary";
import { Dock, dockMaximized } from "./dock";
import { SignIn } from "./sign-in";
import { Splitter } from "./splitter";
import { TitleBar } from "./title-bar";

const chatWidth = persisted("chat-width", 420);
const sideWidth = persisted("side-width", 272);
const hierarchyHeight = persisted("hierarchy-height", Math.round(0.38 * innerHeight));

onEvent<{ message: string }>(["notice"], ({ data }) => toast(data.message, "warning"));

/** It reads its own size, so that dragging a splitter renders nothing inside it. */
function Sized(props: { class: string; size: Signal<number>; children: ComponentChildren }) {
  return (
    <div class={props.class} style={{ flexBasis: `${props.size.value}px` }}>
      {props.children}
    </div>
  );
}

function Pane({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <section class="pane" aria-label={label}>
      <Boundary>{children}</Boundary>
    </section>
  );
}

function Workspace() {
  return (
    <main class={`workspace ${dockMaximized.value ? "dock-maximized" : ""}`}>
      <Sized class="chat-column" size={chatWidth}>
        <Pane label="Chat">
          <Chat />
        </Pane>
      </Sized>
      <Splitter label="Resize the chat" size={chatWidth} pane="left" />
      <div class="centre-column">
        <Pane label="Viewport">
          <Viewport />
          <Welcome />
        </Pane>
        <Dock />
      </div>
      <Splitter label="Resize the inspector" size={sideWidth} pane="right" />
      <Sized class="side-column" size={sideWidth}>
        <Sized class="hierarchy-row" size={hierarchyHeight}>
          <Pane label="Hierarchy">
            <Hierarchy />
          </Pane>
        </Sized>
        <Splitter label="Resize the hierarchy" size={hierarchyHeight} pane="above" />
        <Pane label="Inspector">
          <Inspector />
        </Pane>
      </Sized>
    </main>
  );
}

export function App() {
  const state = connection.value;
  if (state === "signed-out" || state === "refused") return <SignIn refused={state === "refused"} />;
  return (
    <div class="app">
      {following.value ? (
        <>
          <TitleBar />
          <Workspace />
        </>
      ) : (
        <EmptyState title="Connecting to the host…" />
      )}
      <Toasts />
    </div>
  );
}
