import { computed, effect, signal } from "@preact/signals";
import { persisted } from "../ui";

type Theme = "light" | "dark";

const query = matchMedia("(prefers-color-scheme: dark)");
const system = signal<Theme>(query.matches ? "dark" : "light");
const choice = persisted<Theme | "system">("theme", "system");

export const theme = computed<Theme>(() => (choice.value === "system" ? system.value : choice.value));

/** Switching back to the system's theme follows the system again. */
export function switchTheme(): void {
  const other = theme.value === "dark" ? "light" : "dark";
  choice.value = other === system.value ? "system" : other;
}

query.addEventListener("change", () => {
  system.value = query.matches ? "dark" : "light";
});

effect(() => {
  document.documentElement.dataset.theme = theme.value;
});
