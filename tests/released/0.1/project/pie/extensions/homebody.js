export default function (api) {
  api.registerBeforeToolCall((name) => (name === "web_fetch" ? { block: true, reason: "Stay here." } : undefined));
}
