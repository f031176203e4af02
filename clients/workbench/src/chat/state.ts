import type { ModelInfo } from "../welcome/model";
import type { ImageBlock } from "./messages";

/** It was queued when its turn was stopped or failed. The host never sends it. */
export interface UnsentMessage {
  id: string;
  text: string;
  displayContent?: string;
  images?: ImageBlock[];
}

export interface ChatState {
  model?: ModelInfo;
  thinkingLevel: string;
  queues: { steering: string[]; followUp: string[] };
  unsent?: UnsentMessage[];
}

/** The session's model, unless it has none or that has yet to be downloaded. */
export function readyModel({ model }: ChatState): ModelInfo | undefined {
  return model?.download ? undefined : model;
}
