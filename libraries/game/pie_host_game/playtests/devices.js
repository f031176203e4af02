// A playtest's mouse, fingers and gamepad. Each of these sends `play_input`, and waits for the frame in which it arrives.
(() => {
  const { ctx, ask } = __script;
  const areNumbers = (list) => list.every(Number.isFinite);

  async function send(input) {
    await ctx.input(input);
    await ctx.nextFrame();
  }

  function targetOf(given, usage) {
    const target = given?.objects?.length === 1 ? given.objects[0] : given;
    const name = typeof target === "string" ? target : (target?.id ?? target?.path);
    const place = Array.isArray(target) ? target : [target?.x, target?.y, target?.z].slice(0, target?.z === undefined ? 2 : 3);
    if (name) return { object: name };
    if (areNumbers(place) && [2, 3].includes(place.length)) return { [place.length === 2 ? "pixel" : "point"]: place };
    throw new TypeError(`${usage} takes an object's name, [x, y] on the screen, or [x, y, z] in the world.`);
  }

  Object.assign(ctx, {
    async click(target, options = {}) {
      if (typeof target === "number") return ctx.click([target, options]);
      const { button = "left", ...unknown } = typeof options === "string" ? { button: options } : options;
      if (Object.keys(unknown).length) throw new TypeError('Use ctx.click(target), or ctx.click(target, { button: "right" }).');
      const aimed = target === undefined ? { mouse: {} } : await ask("aim", targetOf(target, "ctx.click"));
      await send(aimed.mouse ? { mouse: { ...aimed.mouse, tap: [button] } } : aimed);
    },

    async hover(target, y) {
      const { mouse } = await ask("aim", targetOf(typeof target === "number" ? [target, y] : target, "ctx.hover"));
      if (!mouse) throw new TypeError("ctx.hover is for objects in the world. Press a button with ctx.click.");
      await send({ mouse });
    },

    async moveMouse(dx, dy = 0) {
      if (!areNumbers([dx, dy])) throw new TypeError("Use ctx.moveMouse(dx, dy), in pixels right and down.");
      await send({ mouse: { move: [dx, dy] } });
    },

    mouseDown: (button = "left") => send({ mouse: { down: [button] } }),
    mouseUp: (button = "left") => send({ mouse: { up: [button] } }),

    async wheel(notches) {
      if (!areNumbers([notches])) throw new TypeError("Use ctx.wheel(notches). More than 0 is down.");
      await send({ mouse: { wheel: notches } });
    },

    gamepad: (gamepad = {}) => send({ gamepad }),
    touch: (...fingers) => send({ touches: fingers.flatMap((position, id) => (position ? { id, position } : [])) }),
  });
})();
