// Two ways to choose one of a few values. `options` are values with their titles.

import { Button } from "../ui";

interface Props<T> {
  label: string;
  value: T;
  options: readonly (readonly [T, string])[];
  onChange(value: T): void;
}

export function Select<T extends string>({ label, value, options, onChange }: Props<T>) {
  return (
    <select
      class="input"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as T)}
    >
      {options.map(([each, title]) => (
        <option key={each} value={each}>
          {title}
        </option>
      ))}
    </select>
  );
}

export function Segments<T extends string>({ label, value, options, onChange }: Props<T>) {
  return (
    <fieldset class="segments" aria-label={label}>
      {options.map(([each, title]) => (
        <Button key={each} variant="ghost" aria-pressed={each === value} onClick={() => onChange(each)}>
          {title}
        </Button>
      ))}
    </fieldset>
  );
}
