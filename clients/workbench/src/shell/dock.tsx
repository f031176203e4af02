import { computed } from "@preact/signals";
import { ChevronDown, Maximize2, Minimize2 } from "lucide-preact";
import type { TargetedKeyboardEvent } from "preact";
import { panels } from "../panels";
import { IconButton, persisted } from "../ui";
import { Boundary } from "./boundary";
import { Splitter } from "./splitter";

/** The `id` of the panel that shows, or "" for none. */
const openPanel = persisted("panel", "");
const height = persisted("dock-height", 320);
const wantsAll = persisted("dock-maximized", false);
const shown = computed(() => panels.find((panel) => panel.id === openPanel.value));

/** The dock covers the viewport, the hierarchy and the inspector. */
export const dockMaximized = computed(() => wantsAll.value && shown.value !== undefined);

function focusTabByKey(event: TargetedKeyboardEvent<HTMLElement>): void {
  const { nextElementSibling, previousElementSibling } = event.currentTarget;
  const tab = { ArrowRight: nextElementSibling, ArrowLeft: previousElementSibling }[event.key];
  if (!(tab instanceof HTMLElement)) return;
  tab.focus();
  if (shown.value) tab.click();
}

export function Dock() {
  const panel = shown.value;
  const resizable = panel && !dockMaximized.value;
  return (
    <>
      {resizable && <Splitter label="Resize the panel" size={height} pane="below" />}
      <section
        class={`dock ${resizable ? "resizable" : ""}`}
        aria-label="Panels"
        style={resizable ? { height: `${height.value}px` } : undefined}
      >
        <header class="toolbar">
          <div role="tablist" aria-label="Panels">
            {panels.map((each) => (
              <button
                key={each.id}
                type="button"
                class="choice"
                role="tab"
                aria-selected={each === panel}
                tabIndex={each === (panel ?? panels[0]) ? 0 : -1}
                onClick={() => (openPanel.value = each === panel ? "" : each.id)}
                onKeyDown={focusTabByKey}
              >
                <each.icon />
                {each.title}
              </button>
            ))}
          </div>
          {panel && (
            <>
              <IconButton
                icon={wantsAll.value ? Minimize2 : Maximize2}
                label={wantsAll.value ? "Restore the panel" : "Maximize the panel"}
                onClick={() => (wantsAll.value = !wantsAll.value)}
              />
              <IconButton icon={ChevronDown} label="Hide the panel" onClick={() => (openPanel.value = "")} />
            </>
          )}
        </header>
        {panel && (
          <div key={panel.id} class="pane" role="tabpanel" aria-label={panel.title}>
            <Boundary>
              <panel.View />
            </Boundary>
          </div>
        )}
      </section>
    </>
  );
}
