import type { Signal } from "@preact/signals";
import type { TargetedKeyboardEvent, TargetedPointerEvent } from "preact";

interface SplitterProps {
  label: string;
  /** In pixels, of the pane that it resizes. */
  size: Signal<number>;
  /** The side of the splitter that the pane is on. */
  pane: "left" | "right" | "above" | "below";
}

const KEY_STEPS: Record<string, number> = { ArrowLeft: -16, ArrowUp: -16, ArrowRight: 16, ArrowDown: 16 };

/** The layout's CSS sets the limits, so a move starts from the size that the pane really has. */
export function Splitter({ label, size, pane }: SplitterProps) {
  const upright = pane === "left" || pane === "right";
  const sign = pane === "left" || pane === "above" ? 1 : -1;
  const measure = (splitter: Element) => {
    const neighbour = sign > 0 ? splitter.previousElementSibling : splitter.nextElementSibling;
    return (upright ? neighbour?.clientWidth : neighbour?.clientHeight) ?? size.value;
  };
  const drag = (down: TargetedPointerEvent<HTMLElement>) => {
    const splitter = down.currentTarget;
    const start = measure(splitter);
    down.preventDefault();
    splitter.setPointerCapture(down.pointerId);
    splitter.onpointermove = (move) => {
      size.value = Math.max(0, start + sign * (upright ? move.clientX - down.clientX : move.clientY - down.clientY));
    };
    splitter.onpointerup = splitter.onpointercancel = () => {
      splitter.onpointermove = null;
    };
  };
  const step = (event: TargetedKeyboardEvent<HTMLElement>) => {
    const by = KEY_STEPS[event.key];
    if (by) size.value = measure(event.currentTarget) + sign * by;
  };
  return (
    <hr
      class="splitter"
      tabIndex={0}
      aria-label={label}
      aria-orientation={upright ? "vertical" : "horizontal"}
      aria-valuenow={Math.round(size.value)}
      onPointerDown={drag}
      onKeyDown={step}
    />
  );
}
