// What a playtest's `ctx` has besides a script's.
(() => {
  const { ctx, ask } = __script;
  const keysOf = (keys) => [keys].flat(2);
  const shown = (value) => (JSON.stringify(value, rounded) ?? String(value)).slice(0, 1000);
  const brief = (number) => (Number.isFinite(number) ? Number(number.toFixed(3)) : String(number));
  const rounded = (_, value) => (typeof value === "number" ? brief(value) : value);
  const failure = (message) => Object.assign(new Error(message), { fromHost: true, code: "ASSERTION_FAILED" });

  /** To JavaScript an empty list is true, and so is the answer to a query that found nothing. */
  const holds = (value) => Boolean(Array.isArray(value) ? value.length : Array.isArray(value?.results) ? value.results.length : value);

  let asserted = false;
  function noteAssertion() {
    if (!asserted) ask("asserted");
    asserted = true;
  }

  async function poll(read, test, { frames, every, message }, error) {
    for (const last = ctx.frame + frames; ; await ctx.waitFrames(Math.min(every, last - ctx.frame))) {
      const value = await read();
      if (holds(await test(value))) return value;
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

    timing: (timing) => ask("timing", timing),

    events: (filter = {}) => ask("events", filter),

    assert(condition, message = "An assertion failed.") {
      if (typeof condition?.then === "function" || typeof condition === "function") {
        throw new TypeError("ctx.assert was given a promise or a function, which is always true. Give it the value.");
      }
      const isText = typeof message === "string" || message instanceof Error;
      if (!isText && (typeof condition !== "boolean" || typeof message === "boolean")) {
        throw new TypeError("Use ctx.assert(condition, message). To compare two values, write a === b as the condition.");
      }
      noteAssertion();
      if (holds(condition)) return;
      const error = failure(isText ? String(message) : `An assertion failed: ${shown(message)}`);
      __pie.notify("uncaught", __pie.describe(error)); // A throw alone could be caught, or lost in a promise.
      throw error;
    },

    waitUntil(read, test = holds, options = {}) {
      const { frames = 600, every = 1, message = String([holds, Boolean].includes(test) ? read : test), ...unknown } = options;
      const fits = typeof options === "object" && !Object.keys(unknown).length && frames >= 0 && every >= 1;
      if (typeof read !== "function" || typeof test !== "function" || !fits) {
        throw new TypeError("Use ctx.waitUntil(() => value, (value) => condition, { frames, every, message }).");
      }
      noteAssertion();
      const error = failure("It was not awaited");
      const place = __pie.describe(error).message;
      ask("expect", place);
      return poll(read, test, { frames, every, message }, error).finally(() => ask("settle", place));
    },
  });

  console.assert = ctx.assert;

  // A timer, since it first fires once the script has its place in the world's frames.
  setTimeout(() => ask("begin"));
})();
