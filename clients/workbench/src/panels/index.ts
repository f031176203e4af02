import type { Panel } from "../shell/shared";

/** The dock's tabs, in order. */
export const panels: Panel[] = [];
