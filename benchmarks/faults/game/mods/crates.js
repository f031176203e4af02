// It brings all that it needs, so it runs in a copy of any level.
let walker, crates, laps = 0;

async function game_init(api) {
  const solid = { collider: {} };
  await api.spawn({ name: "Floor of a copy", primitive: "plane", scale: [40, 1, 40], components: solid });
  walker = await api.spawn({
    name: "Walker of a copy",
    primitive: "capsule",
    position: [0, 1, 0],
    components: { characterController: {} },
  });
  const crate = (_, index) => ({
    name: `Crate ${index} of a copy`,
    primitive: "cube",
    position: [5 + Math.random(), 1 + index * 1.5, 5],
    components: { ...solid, rigidBody: {} },
  });
  crates = await Promise.all(Array.from({ length: 5 }, crate).map((fields) => api.spawn(fields)));
  api.registerAction({ name: "crates.count_lap", execute: () => walker.setData({ laps: ++laps }) });
}

function game_update(api) {
  if (api.frame % 30 === 0) crates[Math.floor(Math.random() * crates.length)].velocity.y = 4;
}
