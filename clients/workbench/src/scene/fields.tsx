/** The inspector's inputs. Each shows the live value until the user types, and makes one edit when they are done. */

import { useSignal } from "@preact/signals";
import type { ComponentChildren, TargetedKeyboardEvent } from "preact";
import { toast } from "../ui";

interface FieldProps<T, Committed = T> {
  label: string;
  value: T;
  onCommit(value: Committed): unknown;
}

interface TextProps extends FieldProps<string> {
  placeholder?: string;
  class?: string;
  lines?: number;
  /** What the up and down arrows make of the text. */
  nudge?(text: string, by: number): string;
}

export function TextField({ label, value, onCommit, placeholder, class: extra = "", lines, nudge }: TextProps) {
  const draft = useSignal<string | undefined>(undefined);
  const sent = useSignal<string | undefined>(undefined);
  const shown = draft.value ?? sent.value ?? value;

  const commit = async () => {
    const text = draft.value;
    draft.value = undefined;
    if (text === undefined || text === value) return;
    sent.value = text;
    await onCommit(text);
    if (sent.value === text) sent.value = undefined;
  };
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLElement>) => {
    const by = { ArrowUp: 1, ArrowDown: -1 }[event.key];
    if (event.isComposing) return;
    if (event.key === "Escape") draft.value = undefined;
    else if (event.key === "Enter" && !(lines && event.shiftKey)) commit();
    else if (by && nudge) {
      draft.value = nudge(shown, event.shiftKey ? 10 * by : by);
      commit();
    } else return;
    event.preventDefault();
  };
  const props = {
    class: `input ${extra}`,
    "aria-label": label,
    "data-settled": draft.value === undefined ? "" : undefined,
    value: shown,
    placeholder,
    spellcheck: false,
    onInput: (event: Event) => (draft.value = (event.currentTarget as HTMLInputElement).value),
    onBlur: commit,
    onKeyDown,
  };
  return lines ? <textarea rows={lines} {...props} /> : <input autocomplete="off" {...props} />;
}

function brief(value: number): string {
  return String(Math.abs(value) < 1e-3 ? Number(value.toFixed(6)) : Number(value.toFixed(3)));
}

/** It commits null if it was emptied. */
interface NumberProps extends FieldProps<number | undefined, number | null> {
  step?: number;
  placeholder?: string;
}

export function NumberField({ label, value, onCommit, step = 0.1, placeholder }: NumberProps) {
  const commit = (text: string) => {
    const number = Number(text.replace(",", "."));
    if (Number.isFinite(number)) return onCommit(text.trim() ? number : null);
    toast(`${label} takes a number, and "${text}" is not one.`, "danger");
  };
  return (
    <TextField
      label={label}
      class="number"
      value={value === undefined ? "" : brief(value)}
      placeholder={placeholder}
      onCommit={commit}
      nudge={(text, by) => brief((Number(text) || 0) + by * step)}
    />
  );
}

interface VectorProps extends FieldProps<readonly number[] | undefined, number[]> {
  /** It gives the length, and what an empty place stands for. */
  usual: readonly number[];
  step?: number;
}

export function VectorField({ label, value, usual, step, onCommit }: VectorProps) {
  return (
    <div class="vector">
      {usual.map((fallback, at) => (
        <span key={at} class={`axis-${"xyz"[at]}`}>
          <NumberField
            label={`${label} ${"XYZ"[at]}`}
            value={value?.[at]}
            step={step}
            placeholder={value ? undefined : "auto"}
            onCommit={(number) => onCommit((value ?? usual).with(at, number ?? fallback))}
          />
        </span>
      ))}
    </div>
  );
}

/** The text takes any colour that an edit does, such as a CSS name. */
export function ColorField({ label, value = "", onCommit }: FieldProps<string | undefined>) {
  return (
    <div class="color">
      <input
        type="color"
        class={value ? undefined : "unset"}
        aria-label={`Pick ${label}`}
        value={value.slice(0, 7) || "#cbcbcb"}
        onChange={(event) => onCommit(event.currentTarget.value + value.slice(7))}
      />
      <TextField
        label={label}
        value={value}
        placeholder="Not set"
        onCommit={(text) => onCommit(text.trim() || undefined)}
      />
    </div>
  );
}

export function Property({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    <div class="property">
      <span class="truncate" title={label}>
        {label}
      </span>
      {children}
    </div>
  );
}
