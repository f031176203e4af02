import { useSignal } from "@preact/signals";
import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, ComponentProps, TargetedKeyboardEvent } from "preact";
import { Button, Popover } from "../ui";

interface MenuProps {
  label: string;
  button: ComponentProps<typeof Button>;
  /** Mounted only while the menu is open. A click on a `MenuItem` among them closes it. */
  children: ComponentChildren;
}

function focusItemByKey(event: TargetedKeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const items = [...event.currentTarget.querySelectorAll<HTMLElement>(":is(button, input):enabled")];
  items.at((items.indexOf(event.target as HTMLElement) + step) % items.length)?.focus();
  event.preventDefault();
}

export function Menu({ label, button, children }: MenuProps) {
  const anchor = useSignal<Element | undefined>(undefined);
  const close = () => (anchor.value = undefined);
  return (
    <>
      <Button
        variant="ghost"
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        {...button}
        onClick={(event) => (anchor.value = event.currentTarget)}
      />
      {anchor.value && (
        <Popover anchor={anchor.value} label={label} onClose={close}>
          <div
            role="menu"
            class="scene-menu"
            onKeyDown={focusItemByKey}
            onSubmit={close}
            onClick={({ target }) => (target as Element).closest("[role=menuitem]") && close()}
          >
            {children}
          </div>
        </Popover>
      )}
    </>
  );
}

export function MenuItem(props: { icon?: LucideIcon; label: string; why?: string; onClick(): void }) {
  const { why, onClick } = props;
  return (
    <button type="button" class="choice" role="menuitem" disabled={!!why} title={why} onClick={onClick}>
      {props.icon ? <props.icon /> : <span class="lucide" />}
      <span class="truncate">{props.label}</span>
    </button>
  );
}
