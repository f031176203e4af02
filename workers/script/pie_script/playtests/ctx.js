// What a playtest's `ctx` has besides a script's.
(() => {
  const { ctx, ask } = __script;
  const keysOf = (keys) => [keys].flat(2);
  const shown = (value) => (JSON.stringify(value, rounded) ?? String(value)).slice(0, 1000);
  const brief = (number) => (Number.isFinite(number) ? Number(number.toFixed(3)) : String(number));
  const rounded = (_, value) => (typeof value === "number" ? brief(value) : value);
  const failure = (message) => Object.assign(new Error(message), { fromHost: true, code: "ASSERTION_FAILED" });

  async function poll(read, test, { frames, every, message }, error) {
    for (const last = ctx.frame + frames; ; await ctx.waitFrames(Math.min(every, last - ctx.frame))) {
      const value = await read();
      if (await test(value)) return value;
      if (ctx.frame >= last) {
        error.message = `Gave up after ${frames} frames of waiting until ${message}. The last value: ${shown(value)}`;
        throw error;
      }
    }
  }

  Object.assign(ctx, {
    press: (...keys) => ctx.input({ down: keysOf(keys) }),
    release: (...keys) => ctx.input({ up: keysOf(keys) }),

    async hold(keys, frames) {
      if (frames === undefined) throw new TypeError('Say for how many frames, as in ctx.hold("w", 30).');
      const passing = ctx.waitFrames(frames);
      await ctx.press(keys);
      await passing;
      await ctx.release(keys);
    },

    async tap(...keys) {
      await ctx.input({ tap: keysOf(keys) });
      await ctx.nextFrame();
    },

    events: (filter = {}) => ask("events", filter),

    assert(condition, message = "An assertion failed.") {
      if (typeof condition?.then === "function" || typeof condition === "function") {
        throw new TypeError("ctx.assert was given a promise or a function, which is always true. Give it the value.");
      }
      if (condition) return;
      const error = failure(String(message));
      __pie.notify("uncaught", __pie.describe(error)); // A throw alone could be caught, or lost in a promise.
      throw error;
    },

    waitUntil(read, test = Boolean, options = {}) {
      const { frames = 600, every = 1, message = String(test === Boolean ? read : test) } = options;
      if (typeof read !== "function" || typeof test !== "function" || !(frames >= 0 && every >= 1)) {
        throw new TypeError("Use ctx.waitUntil(() => value, (value) => condition, { frames, every, message }).");
      }
      const error = failure("It was not awaited");
      const place = __pie.describe(error).message;
      ask("expect", place);
      return poll(read, test, { frames, every, message }, error).finally(() => ask("settle", place));
    },
  });

  // A timer, since it first fires once the script has its place in the world's frames.
  setTimeout(() => ask("begin"));
})();
