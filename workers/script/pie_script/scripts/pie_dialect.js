// For a script written for Pie in Unity: its arguments, refs and coordinates go through the gateway's aliases.
(() => {
  const { ctx } = __script;
  const { call, edit } = ctx;
  const target = (ref) => (typeof ref === "string" ? { path: ref } : ref);
  Object.assign(ctx, {
    query: (query) => call("unity_scene_query", query),
    inspect: (what) => call("unity_scene_object_inspect", { target: target(what?.target ?? what) }),
    // Each of Pie's actions has an underscore, and none of ours has.
    edit: (args) =>
      args?.action?.includes("_") ? call("unity_scene_object_edit", { ...args, target: target(args.target) }) : edit(args),
    refresh: () => call("unity_refresh"),
  });
})();
