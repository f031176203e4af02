// A plain input, select or textarea needs only `class="input"`.

import { Search } from "lucide-preact";
import { Button } from "./buttons";

/** The values to choose from, each with its title. */
type Titles = Record<string, string>;

interface FieldProps<T> {
  label: string;
  value: T;
  onChange(value: NoInfer<T>): void;
}

export function SearchField({ label, value, onChange }: FieldProps<string>) {
  return (
    <div class="search">
      <Search />
      <input
        class="input"
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onInput={(event) => onChange(event.currentTarget.value)}
      />
    </div>
  );
}

export function Switch({ label, value, onChange, disabled }: FieldProps<boolean> & { disabled?: boolean }) {
  return (
    <input
      class="switch"
      type="checkbox"
      role="switch"
      aria-label={label}
      aria-checked={value}
      checked={value}
      disabled={disabled}
      onChange={(event) => onChange(event.currentTarget.checked)}
    />
  );
}

export function Select<T extends string>({
  label,
  value,
  options,
  onChange,
}: FieldProps<T> & { options: T[] | Titles }) {
  const entries = Array.isArray(options) ? options.map((each) => [each, each]) : Object.entries(options);
  return (
    <select
      class="input"
      aria-label={label}
      value={value}
      onChange={(event) => onChange(event.currentTarget.value as T)}
    >
      {entries.map(([each, title]) => (
        <option key={each} value={each}>
          {title}
        </option>
      ))}
    </select>
  );
}

/** A row of buttons, of which one is pressed. */
export function Segments<T extends string>({ label, value, options, onChange }: FieldProps<T> & { options: Titles }) {
  return (
    <fieldset class="segments" aria-label={label}>
      {Object.entries(options).map(([each, title]) => (
        <Button key={each} variant="ghost" aria-pressed={each === value} onClick={() => onChange(each as T)}>
          {title}
        </Button>
      ))}
    </fieldset>
  );
}
