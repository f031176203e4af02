/** What lies over the picture. */

import { TriangleAlert, X } from "lucide-preact";
import { iconOf } from "../scene/icons";
import type { TextValues } from "../scene/objects";
import { modFailures } from "../scene/play";
import { game } from "../scene/provider";
import { select, selectedIds } from "../scene/selection";
import { mirror } from "../scene/watch";
import { IconButton } from "../ui";
import { showText } from "./settings";
import type { View } from "./view";

const MAX_TEXTS = 200;

/** Lengths are given for a screen that is 720 pixels high. */
function scaled(pixels: number): string {
  return `${pixels / 7.2}cqh`;
}

function ScreenText({ values }: { values: TextValues }) {
  const { text = "", anchor = "top-left", offset = [0, 0], size = 28, color = "#ffffff", background } = values;
  const across = anchor.includes("left") ? "start" : anchor.includes("right") ? "end" : "center";
  const down = anchor.includes("top") ? "start" : anchor.includes("bottom") ? "end" : "center";
  const style = {
    placeSelf: `${down} ${across}`,
    textAlign: across,
    translate: offset.map(scaled).join(" "),
    fontSize: scaled(size),
    color,
    backgroundColor: background,
  };
  return text.trim() ? (
    <p class={background ? "boxed" : undefined} style={style}>
      {text}
    </p>
  ) : null;
}

export function ScreenTexts({ view }: { view: View }) {
  return (
    <div class="screen-texts" hidden={!showText.value}>
      {view.texts.value.slice(0, MAX_TEXTS).map(({ id, components }) => (
        <ScreenText key={id} values={components.text ?? {}} />
      ))}
    </div>
  );
}

/** Icons for cameras and lights. Keyboard users select these in the hierarchy. */
export function Markers({ view }: { view: View }) {
  return (
    <>
      {view.markers.value.map(({ item, x, y }) => {
        const Icon = iconOf(item);
        return (
          <button
            key={item.id}
            type="button"
            class={`scene-marker ${selectedIds.value.has(item.id) ? "selected" : ""}`}
            tabIndex={-1}
            title={item.name}
            style={{ left: `${100 * x}%`, top: `${100 * y}%` }}
            onClick={(event) => select(item.id, event)}
          >
            <Icon />
          </button>
        );
      })}
    </>
  );
}

export function ModFailures() {
  const failures = modFailures.value.filter(({ level }) => !level || level === mirror.level.value);
  if (!failures.length) return null;
  const when = game.value === "stopped" ? " of the last game" : "";
  return (
    <div class="mod-failures dismissible floating tone-danger" role="alert">
      <TriangleAlert />
      <div>
        {failures.map(({ name, phase, frame, error }, at) => (
          <div key={at}>
            <h3>{`The mod "${name}" failed in its ${phase} phase, at frame ${frame}${when}`}</h3>
            <pre>{error.message}</pre>
          </div>
        ))}
      </div>
      <IconButton icon={X} label="Dismiss" onClick={() => (modFailures.value = [])} />
    </div>
  );
}
