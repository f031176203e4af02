// What a playtest's `ctx` has of the game as a whole. It follows controls.js.
Object.defineProperties(__script.ctx, {
  storage: { value: controls.storage, enumerable: true },
  level: { get: () => controls.state.level, enumerable: true },
  paused: { get: () => controls.state.paused, enumerable: true },
  loadLevel: {
    value() {
      throw new TypeError("Only a mod loads a level. Play until it does, or start there with playtest_run's `level`.");
    },
  },
});
__pie.beforeDrain(() => (controls.send(), 0));
