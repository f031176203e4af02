// A script's `ctx`. A prelude may add to `__script.ctx`, and reach its own request handlers with `__script.ask`.
(() => {
  let returned = false;
  let frame = 0;

  const ask = __pie.request;
  const call = (name, args = {}) => ask("call", { name, args });
  const runtime = (op, path = "", args) => ask("runtime", { op, path, args });

  function amount(value, what) {
    if (Number.isFinite(value) && value >= 0) return value;
    throw new RangeError(`${what} takes a number that is 0 or more, and was given ${String(value)}.`);
  }

  const whole = (frames) => Math.min(Math.max(0, Math.ceil(frames - 1e-6)), 2 ** 31);
  const wait = (frames) => __pie.wait(__pie.labelled(ask("wait", whole(frames)), "frames"));

  /** Wherever an object is named, an earlier result that describes it will do. */
  const address = (ref) => ref?.id || ref?.path || (ref?.objects?.length === 1 ? ref.objects[0].id : ref);

  function addressed(edit) {
    const edits = Array.isArray(edit?.edits) ? edit.edits.map(addressed) : edit?.edits;
    return { ...edit, target: address(edit?.target), parent: address(edit?.parent), edits };
  }

  const ctx = {
    args: {},
    get frame() {
      return frame;
    },
    get elapsedMs() {
      return performance.now();
    },
    log: __pie.log,
    nextFrame: () => wait(1),
    waitFrames: (frames) => wait(amount(frames, "waitFrames")),
    waitSeconds: (seconds) => wait(amount(seconds, "waitSeconds") * 60),
    query: (query) => call("scene_query", query),
    inspect: (what) => call("scene_object_inspect", { target: address(what?.target ?? what) }),
    edit: (edit) => call("scene_object_edit", addressed(Array.isArray(edit) ? { edits: edit } : edit)),
    refresh: () => call("refresh"),
    input: (keys) => call("play_input", keys),
    screenshot: (options = {}) => ask("screenshot", { ...options, target: address(options.target) }),
    rollback: () => ask("rollback"),
    call,
    host: (namespace) => ({
      list: () => ask("list", { namespace }),
      call: (name, args = {}) => ask("call", { namespace, name, args }),
    }),
    runtime: {
      has: (path) => runtime("has", path),
      get: (path) => runtime("get", path),
      members: (path) => runtime("members", path),
      call: (path, args) => runtime("call", path, args),
    },
  };

  const isPlain = (value) => Array.isArray(value) || [Object.prototype, null].includes(Object.getPrototypeOf(value));

  /** So that `return { speed: ctx.runtime.get(...) }` gives the speed. */
  async function resolved(pending, above) {
    const value = await pending;
    if (typeof value !== "object" || value === null || !isPlain(value)) return value;
    if (above.includes(value)) throw new TypeError("What `run` returned contains itself.");
    const copy = Array.isArray(value) ? [...value] : { ...value };
    for (const key of Object.keys(copy)) {
      if (typeof copy[key] === "object") copy[key] = await resolved(copy[key], [...above, value]);
    }
    return copy;
  }

  /** Each `yield` is an `await`. With nothing after it, it waits a frame. */
  async function driven(generator) {
    let step = await generator.next();
    while (!step.done) {
      const outcome = Promise.resolve(step.value ?? wait(1));
      step = await outcome.then((value) => generator.next(value), (error) => generator.throw(error));
    }
    return step.value;
  }

  /** What `run` started and forgot to await still runs to its end, unless it may be meant to go on for ever. */
  async function finishTheRest() {
    const unfinished = __pie.unfinished();
    for (const [line, loops] of new Map(unfinished.map(([, each]) => [each.line, each.loops]))) {
      const outcome = loops ? "It has a loop with no set end, so it ends with the script" : "The script waits for it";
      ctx.log(`\`run\` returned before the async function at line ${line}. ${outcome}. Put \`await\` or \`void\` before its call.`);
    }
    await Promise.all(unfinished.filter(([, { loops }]) => !loops).map(([promise]) => promise));
  }

  async function start() {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(ctx))) {
      if (value?.[Symbol.toStringTag] === "AsyncFunction") ctx[name] = (...given) => __pie.watched(value(...given));
    }
    const run = __exports.run ?? __exports.default?.run ?? __exports.default ?? __exports;
    if (typeof run !== "function") {
      const message = "The script must have `export async function run(ctx, args) { ... }`.";
      return __pie.notify("uncaught", { code: "SCRIPT_CONTRACT", message });
    }
    try {
      const given = await run(ctx, ctx.args);
      const result = await resolved(/Generator$/.test(given?.[Symbol.toStringTag]) ? driven(given) : given, []);
      await finishTheRest();
      if (__pie.timersLeft()) ctx.log("The script ended before a timer of its own fired. To wait, use `await ctx.waitSeconds(s)`.");
      __pie.notify("returned", result);
      returned = true;
    } catch (error) {
      __pie.notify("uncaught", __pie.describe(error));
    }
  }

  __pie.on("start", (args) => {
    ctx.args = args;
    start();
  });
  __pie.on("frame", (number) => {
    frame = number;
  });
  __pie.holdKeptWhile(() => !returned);
  __pie.onUnhandled((error) => {
    const { code, message } = __pie.describe(error);
    __pie.notify("uncaught", { code, message: `A call that was not awaited failed: ${message}` });
  });
  globalThis.__script = { ctx, ask };
})();
