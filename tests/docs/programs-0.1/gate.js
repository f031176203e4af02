async function game_init(api) {
  const gate = await api.find("Gate");
  api.registerAction({ name: "gate.is_open", execute: () => gate.position.y >= 2 });
  api.registerAction({
    name: "gate.raise",
    description: "Raise the gate.",
    parameters: { type: "object", properties: { to: { type: "number" } }, required: ["to"] },
    long: true,
    async execute({ to }, { signal, set }) {
      while (gate.position.y < to && !signal.aborted) {
        gate.position.y += 0.25;
        await api.wait(0.1);
      }
      set("raised", true);
    },
  });
}
