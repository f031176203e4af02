// A session's messages, as pie_contracts/agent/messages.py has them.

export interface TextBlock {
  type: "text";
  text: string;
}

export interface ImageBlock {
  type: "image";
  data: string;
  mimeType: string;
}

export interface ThinkingBlock {
  type: "thinking";
  thinking: string;
}

export interface ToolCallBlock {
  type: "toolCall";
  id: string;
  name: string;
  arguments: Record<string, unknown>;
}

export type Content = TextBlock | ImageBlock;

export interface UserMessage {
  role: "user";
  content: Content[];
  displayContent?: string;
}

export interface AssistantMessage {
  role: "assistant";
  content: (TextBlock | ThinkingBlock | ToolCallBlock)[];
  stopReason: "stop" | "length" | "toolUse" | "error" | "aborted";
  errorMessage?: string;
  retried?: boolean;
}

export interface ToolResult {
  role: "toolResult";
  toolCallId: string;
  content: Content[];
  details?: { summary?: unknown };
  isError: boolean;
}

export type Aside =
  | { role: "compactionSummary" | "branchSummary"; summary: string }
  | { role: "bashExecution"; command: string; output: string }
  | { role: "custom"; content: Content[]; display?: boolean };

export type Message = UserMessage | AssistantMessage | ToolResult | Aside;

export function textOf({ content }: { content: (Content | ThinkingBlock | ToolCallBlock)[] }): string {
  return content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n\n");
}

export function imagesOf({ content }: { content: Content[] }): ImageBlock[] {
  return content.filter((block) => block.type === "image");
}
