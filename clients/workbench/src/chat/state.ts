import { type Query, useQuery } from "../host";
import type { UnsentMessage } from "./unsent";

export interface ModelInfo {
  provider: string;
  id: string;
  name: string;
  thinkingLevels: string[];
  /** Present until it has been downloaded. */
  download?: object;
}

export interface ChatState {
  model?: ModelInfo;
  thinkingLevel: string;
  queues: { steering: string[]; followUp: string[] };
  unsent?: UnsentMessage[];
}

const CHANGES = ["turn_end", "queue_changed", "thinking_level_changed", "worker_changed", "model_changed"];

export function useChatState(sessionId: string): Query<ChatState> {
  return useQuery<ChatState>("chat_get_state", { sessionId }, CHANGES);
}

export function hasModel({ model }: ChatState): boolean {
  return model !== undefined && !model.download;
}
