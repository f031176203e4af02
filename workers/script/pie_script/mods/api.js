// What a mod's hooks are given, and the handlers by which Python runs them. It shares a scope with actions.js and handles.js.
const FRAMES_A_SECOND = 60;
const MOST_EDITS = 10000;

const actions = new Actions();
const signals = new Map();
let initialized = false;
let hooks = {};
let held = Object.freeze([]);
let frame = 0;
let inFrames = false;

const fail = (phase, error) => __pie.notify("failed", { phase, error: __pie.describe(error) });

function ask(request, use) {
  const given = request.arguments;
  if (typeof request.name !== "string" || typeof given !== "object" || !given || Array.isArray(given)) {
    throw new TypeError('Give the arguments as an object, as in api.call("scene_query", { tag: "coin" }).');
  }
  const logged = (error) => {
    __pie.log(`${request.name} failed: ${__pie.describe(error).message}`);
    throw error;
  };
  return __pie.strict(__pie.request("call", request).then(use, logged));
}

const one = (name, given) => ask({ name, arguments: given, handles: true }, ([object]) => Handle.for(object));

const api = {
  get frame() { return frame; },
  get time() { return frame / FRAMES_A_SECOND; },
  get keys() { return held; },
  isDown(key) {
    const name = KEYS.get(String(key).toLowerCase());
    if (!name) throw new RangeError(`There is no key "${key}".`);
    return held.includes(name);
  },
  log: __pie.log,
  wait: (seconds) => __pie.labelled(new Promise((resolve) => setTimeout(resolve, seconds * 1000)), "timer"),
  find: (target) => one("scene_object_inspect", { target }),
  findAll: (query = {}) => ask({ name: "scene_query", arguments: query, handles: true }, (all) => all.map(Handle.for)),
  spawn: (fields) => one("scene_object_edit", { ...fields, action: "create" }),
  call: (name, given = {}) => ask({ name, arguments: given }, (result) => result),
  registerAction(action) {
    if (initialized) throw new Error("registerAction works only until game_init has returned.");
    actions.register(action);
  },
};

function runHook(phase, hook, value) {
  try {
    const result = hook?.(api, value);
    if (result instanceof Promise) result.catch((error) => fail(phase, error));
  } catch (error) {
    fail(phase, error);
  }
}

async function runBetweenFrames(phase, hook) {
  inFrames = false;
  try {
    await hook?.(api);
    for (let edits = unsentAsEdits(); edits.length; ) {
      await api.call("scene_object_edit", { edits: edits.splice(0, MOST_EDITS) });
    }
    inFrames = phase === "init";
    initialized = true;
    __pie.notify("returned", { actions: actions.declared() });
  } catch (error) {
    fail(phase, error);
  }
}

/** By evaluating their names, since a top-level `const` is no property of globalThis. */
function findHooks() {
  const names = ["init", "update", "onKey", "onCollision", "onTrigger", "dispose"].map((name) => `game_${name}`);
  const found = names.map((name) => [name, (0, eval)(`typeof ${name} === "function" && ${name}`)]);
  hooks = Object.fromEntries(found.filter(([, hook]) => hook));
  if (!Object.keys(hooks).length) throw new Error(`It has none of the functions ${names.join(", ")}.`);
  __pie.notify("hooks", { names: Object.keys(hooks) });
}

function touch({ type, started, a, b }) {
  [a, b] = [a, b].map((object) => handleOf.get(object.id) ?? object);
  if (type === "trigger") runHook("contact", hooks.game_onTrigger, { trigger: a, other: b, started });
  else runHook("contact", hooks.game_onCollision, { a, b, started });
}

function act({ cancels, runs }) {
  for (const number of cancels) if (signals.has(number)) Signal.abort(signals.get(number));
  for (const { number, start, scope } of runs) {
    const signal = new Signal();
    signals.set(number, signal);
    actions.run(start, scope, signal).then((result) => {
      signals.delete(number);
      if (!signal.aborted) __pie.notify("acted", { number, result });
    });
  }
}

const HANDLERS = {
  prepare({ world, level, seed, name }) {
    __pie.makeRepeatable(`${seed}:${name}`);
    Object.freeze(Object.assign(api, { world, level, seed, name }));
  },
  init: () => runBetweenFrames("init", () => (findHooks(), hooks.game_init?.(api))),
  key: (keys) => keys.forEach((key) => runHook("key", hooks.game_onKey, key)),
  contact: (events) => events.forEach(touch),
  update: (dt) => runHook("update", hooks.game_update, dt),
  act,
  resume() {},
  dispose: () => runBetweenFrames("dispose", hooks.game_dispose),
};

for (const [name, handler] of Object.entries(HANDLERS)) {
  __pie.on(name, (news) => {
    frame = news.frame;
    if (String(news.keys) !== String(held)) held = Object.freeze(news.keys);
    let start = 0;
    for (const [bytes, whole] of news.rows) readRows(start, (start += bytes / 8), whole);
    handler(news.value);
  });
}
__pie.onUnhandled((error, phase = "call") => fail(phase, error));
__pie.beforeDrain(() => (inFrames ? packUnsent() : 0));
