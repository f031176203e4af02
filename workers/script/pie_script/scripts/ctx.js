// A script's `ctx`. A prelude may add to `__script.ctx`, and reach its own request handlers with `__script.ask`.
(() => {
  const { then } = Promise.prototype;
  const unheard = new Map();
  let returned = false;
  let frame = 0;

  /** V8 tells nobody of a rejection that nothing handles, so these promises keep track of it themselves. */
  function watched(promise) {
    let heard = false;
    then.call(promise, undefined, (error) => heard || unheard.set(promise, error));
    return Object.defineProperties(promise, {
      constructor: { value: undefined }, // Otherwise `await` would not go through `then`.
      then: {
        value(onValue, onError) {
          heard = true;
          unheard.delete(promise);
          return watched(then.call(promise, onValue, onError));
        },
      },
    });
  }

  const ask = (kind, data) => watched(__pie.request(kind, data));
  const call = (name, args = {}) => ask("call", { name, args });
  const runtime = (op, path = "", args) => ask("runtime", { op, path, args });

  function amount(value, what) {
    if (Number.isFinite(value) && value >= 0) return value;
    throw new RangeError(`${what} takes a number that is 0 or more, and was given ${String(value)}.`);
  }

  const wait = (frames) => ask("wait", Math.min(Math.max(0, Math.ceil(frames - 1e-6)), 2 ** 31));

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

  async function start() {
    const run = __exports.run ?? __exports.default?.run ?? __exports.default ?? __exports;
    if (typeof run !== "function") {
      const message = "The script must have `export async function run(ctx, args) { ... }`.";
      return __pie.notify("uncaught", { code: "SCRIPT_CONTRACT", message });
    }
    try {
      __pie.notify("returned", await resolved(run(ctx, ctx.args), []));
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
  __pie.beforeDrain(() => {
    if (returned && unheard.size) {
      const { code, message } = __pie.describe(unheard.values().next().value);
      __pie.notify("uncaught", { code, message: `A call that was not awaited failed: ${message}` });
    }
    return 0;
  });
  globalThis.__script = { ctx, ask };
})();
