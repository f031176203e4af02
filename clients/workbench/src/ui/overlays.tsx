// Both are shown for as long as they are mounted. The browser handles Escape, focus and stacking.

import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { IconButton } from "./buttons";

interface OverlayProps {
  label: string;
  onClose(): void;
  class?: string;
  children: ComponentChildren;
}

export function Dialog({ label, onClose, class: extra = "", children }: OverlayProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => queueMicrotask(() => document.activeElement === document.body && opener?.focus());
  }, []);
  return (
    <dialog ref={dialog} class={`dialog floating ${extra}`} aria-label={label} onClose={onClose}>
      <header class="toolbar">
        <h2 class="truncate spacer">{label}</h2>
        <IconButton icon={X} label="Close" onClick={onClose} />
      </header>
      <div class="dialog-body">{children}</div>
    </dialog>
  );
}

/** It opens below `anchor`, or above it in the lower half of the window, and closes on a click outside. */
export function Popover({ anchor, label, onClose, class: extra = "", children }: OverlayProps & { anchor: Element }) {
  const popover = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = popover.current;
    if (!element) return;
    element.showPopover();
    const { left, top, bottom } = anchor.getBoundingClientRect();
    const above = top > innerHeight / 2;
    element.style.left = `${Math.max(8, Math.min(left, innerWidth - element.offsetWidth - 8))}px`;
    element.style[above ? "bottom" : "top"] = `${(above ? innerHeight - top : bottom) + 4}px`;
    element.style.maxHeight = `${(above ? top : innerHeight - bottom) - 12}px`;
    element.querySelector<HTMLElement>("input, button")?.focus();
    return () => queueMicrotask(() => document.activeElement === document.body && (anchor as HTMLElement).focus());
  }, [anchor]);
  return (
    <div
      ref={popover}
      popover="auto"
      role="dialog"
      aria-label={label}
      class={`popover floating ${extra}`}
      onToggle={(event) => event.newState === "closed" && onClose()}
    >
      {children}
    </div>
  );
}
