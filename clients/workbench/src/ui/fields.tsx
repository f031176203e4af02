// A plain input, select or textarea needs only `class="input"`.

import { Search } from "lucide-preact";

interface FieldProps<T> {
  label: string;
  value: T;
  onChange(value: T): void;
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
