// Keeps the agent from destroying objects that have a certain tag. Copy it to pie/extensions.
import type { Api } from "./api";

export default function (api: Api) {
  const tag = String(api.config.tag ?? "keep");

  async function kept(): Promise<string[]> {
    const paths: string[] = [];
    let cursor: string | undefined;
    do {
      const page = await api.callHost("scene_query", { tag, cursor });
      paths.push(...page.results.map((found: { path: string }) => found.path));
      cursor = page.cursor;
    } while (cursor);
    return paths;
  }

  api.appendSystemPrompt(`Objects tagged "${tag}" must stay in the level. list_keepsakes names them.`);

  api.registerTool({
    name: "list_keepsakes",
    label: "List keepsakes",
    description: "List the objects that may not be destroyed.",
    parameters: { type: "object", properties: {} },
    readOnly: true,
    async execute() {
      const paths = await kept();
      return { content: [{ type: "text", text: paths.join("\n") || "There are none." }], details: { paths } };
    },
  });

  api.registerBeforeToolCall(async (name, args, { origin, world }) => {
    if (name !== "scene_object_edit" || origin !== "model" || world !== "authored") return;
    for (const { action, target } of args.edits ?? [args]) {
      if (action !== "destroy") continue;
      // A target that cannot be found may be one that this batch creates.
      const doomed = await api.callHost("scene_object_inspect", { target }).catch(() => null);
      const lost = doomed && (await kept()).find((path) => `${path}/`.startsWith(`${doomed.path}/`));
      if (lost) return { block: true, reason: `${lost} is tagged "${tag}". Ask the user to destroy it.` };
    }
  });
}
