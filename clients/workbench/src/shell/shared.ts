// What one part of the page tells another.

import { signal } from "@preact/signals";
import type { LucideIcon } from "lucide-preact";
import type { ComponentType } from "preact";
import { persisted } from "../ui";

export interface SelectedObject {
  id: string;
  name: string;
  path: string;
  world: string;
}

/** The objects that are selected in the viewport or the hierarchy. They are context for the next prompt. */
export const selection = signal<readonly SelectedObject[]>([]);

/** A tab under the viewport. Its view is mounted only while it shows, in a flex column that fills the dock. */
export interface Panel {
  id: string;
  title: string;
  icon: LucideIcon;
  View: ComponentType;
}

/** The `id` of the panel that shows, or "" for none. */
export const openPanel = persisted("panel", "");
