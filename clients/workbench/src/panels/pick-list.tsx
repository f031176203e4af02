import type { ComponentChildren, TargetedKeyboardEvent } from "preact";

interface Props {
  label: string;
  picks: readonly { id: string; content: ComponentChildren }[];
  picked: string | undefined;
  onPick(id: string): void;
}

function focusRowByKey(event: TargetedKeyboardEvent<HTMLElement>): void {
  const { nextElementSibling, previousElementSibling, parentElement } = event.currentTarget;
  const row = {
    ArrowDown: nextElementSibling,
    ArrowUp: previousElementSibling,
    Home: parentElement?.firstElementChild,
    End: parentElement?.lastElementChild,
  }[event.key];
  if (!(row instanceof HTMLElement)) return;
  event.preventDefault();
  row.focus();
  row.click();
}

/** One stop for Tab. The arrow keys move the choice. */
export function PickList({ label, picks, picked, onPick }: Props) {
  const stop = picks.some(({ id }) => id === picked) ? picked : picks[0]?.id;
  return (
    <div class="pick-list" role="listbox" aria-label={label}>
      {picks.map(({ id, content }) => (
        <button
          key={id}
          type="button"
          class="choice"
          role="option"
          aria-selected={id === picked}
          tabIndex={id === stop ? 0 : -1}
          onClick={() => onPick(id)}
          onKeyDown={focusRowByKey}
        >
          {content}
        </button>
      ))}
    </div>
  );
}
