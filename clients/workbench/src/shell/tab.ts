// The browser's tab: its title and icon.

import { computed, effect, signal } from "@preact/signals";
import { welcome } from "../host";

export const projectName = computed(() => welcome.value?.projectPath.split(/[\\/]/).at(-1));

/** A question or a confirmation is waiting. */
export const needsAttention = signal(false);

effect(() => {
  const names = [projectName.value, "Pie Host"].filter(Boolean).join(" · ");
  document.title = needsAttention.value ? `● ${names}` : names;
  const icon = needsAttention.value ? "icon-attention.svg" : "icon.svg";
  document.querySelector("link[rel=icon]")?.setAttribute("href", `/workbench/${icon}`);
});
