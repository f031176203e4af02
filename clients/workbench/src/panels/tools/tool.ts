import type { Risk } from "../../ui";

export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  items?: Schema;
  anyOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
}

/** An entry of the manifest. */
export interface Tool {
  name: string;
  displayName: string;
  description: string;
  kind: "tool" | "rpc";
  category: string;
  owner: string;
  risk: Risk;
  inputSchema: Schema;
  alias: boolean;
  undoable: boolean;
  enabled: boolean;
  enabledByDefault: boolean;
  requiresConfirmation: boolean;
  alwaysAllowed: boolean;
  unavailable?: string;
}

export function matches(tool: Tool, search: string): boolean {
  const text = `${tool.name} ${tool.displayName} ${tool.description}`.toLowerCase();
  return search
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word));
}

/** A type in a word or two. Others' tools bring any schema at all, so what is not understood is "any". */
export function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((each) => JSON.stringify(each)).join(" | ");
  if (schema.anyOf) return [...new Set(schema.anyOf.map(typeOf))].filter((each) => each !== "null").join(" | ");
  if (schema.type === "array" && schema.items) return `list of ${typeOf(schema.items)}`;
  return [schema.type ?? "any"].flat().join(" | ");
}
