// `ctx.walkTo`. The game says what to press in each frame, and the script presses it, as it could by itself.
(() => {
  const { ctx, ask } = __script;

  const place = (target) => {
    const one = target?.objects?.length === 1 ? target.objects[0] : target?.results?.length === 1 ? target.results[0] : target;
    return one?.id ?? (typeof one?.x === "number" ? [one.x, one.y, one.z] : one);
  };

  ctx.walkTo = async (target, options = {}) => {
    const error = new Error(); // Made here, so that it has the script's line.
    const avoid = [options.avoid ?? []].flat().map(place);
    try {
      const walk = await ask("walkBegin", { ...options, to: place(target), character: place(options.character), avoid });
      for (;;) {
        const { input, arrived, failure } = await ask("walkStep", walk);
        if (input) await ctx.input(input);
        if (failure) throw failure;
        if (arrived) return arrived;
        await ctx.nextFrame();
      }
    } catch ({ code, message }) {
      throw Object.assign(error, { fromHost: true, code, message });
    }
  };
})();
