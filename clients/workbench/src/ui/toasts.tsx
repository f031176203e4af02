import { signal } from "@preact/signals";
import { CircleAlert, Info, X } from "lucide-preact";
import { hasCode, messageOf } from "../host/errors";
import { IconButton } from "./buttons";
import type { Tone } from "./status";

const MAX_TOASTS = 4;
const toasts = signal<{ message: string; tone: Tone }[]>([]);

function dismiss(message: string): void {
  toasts.value = toasts.value.filter((each) => each.message !== message);
}

/** Say something in passing. The same words are never shown twice at once. */
export function toast(message: string, tone: Tone = "neutral"): void {
  toasts.value = [...toasts.peek().filter((each) => each.message !== message), { message, tone }].slice(-MAX_TOASTS);
  setTimeout(() => dismiss(message), tone === "danger" ? 15_000 : 6_000);
}

/** For `.catch` on something that the user asked for. */
export function toastError(error: unknown): void {
  if (!hasCode(error, "CANCELLED")) toast(messageOf(error), "danger");
}

export function Toasts() {
  return (
    <div class="toasts" aria-live="polite">
      {toasts.value.map(({ message, tone }) => (
        <div key={message} class={`toast dismissible floating tone-${tone}`}>
          {tone === "danger" || tone === "warning" ? <CircleAlert /> : <Info />}
          <p>{message}</p>
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(message)} />
        </div>
      ))}
    </div>
  );
}
