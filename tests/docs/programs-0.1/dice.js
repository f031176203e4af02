export default function (api) {
  api.appendSystemPrompt("Settle matters of chance with roll_die.");
  api.registerTool({
    name: "roll_die",
    description: "Roll a die.",
    parameters: { type: "object", properties: { sides: { type: "integer", minimum: 2 } }, required: ["sides"] },
    execute: (id, { sides }) => ({ content: [{ type: "text", text: `${1 + Math.floor(Math.random() * sides)}` }] }),
  });
  api.registerBeforeToolCall((name, args, { origin }) => {
    if (name === "bash" && origin === "model") return { block: true, reason: "This project allows no shell." };
  });
}
