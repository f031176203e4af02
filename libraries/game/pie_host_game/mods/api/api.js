// What a mod's hooks are given, and the handlers by which Python runs them. It shares a scope with the other files here.
const FRAMES_A_SECOND = 60;
const MAX_EDITS = 10000;

const actions = new Actions();
const signals = new Map();
let initialized = false;
let hooks = {};
let frame = 0;
let played = 0;
let inFrames = false;

const fail = (phase, error) => __pie.notify("failed", { phase, error: __pie.describe(error) });

function keyNamed(key) {
  const name = KEYS.get(String(key).toLowerCase());
  if (!name) throw new RangeError(`There is no key "${key}". ${KEY_NAMES}`);
  return name;
}

/** `api.keys` is a list, and also answers as a set or a table of keys would, in any spelling. */
const HELD = new Proxy(Object.create(Array.prototype), {
  get(target, key, keys) {
    const has = (name) => Array.prototype.includes.call(keys, keyNamed(name));
    if (key === "includes" || key === "has") return has;
    return typeof key !== "string" || key in target || PROBED.has(key) || /^-?\d+$/.test(key) ? target[key] : has(key);
  },
});
const heldKeys = (keys) => Object.freeze(Object.setPrototypeOf(keys, HELD));
let held = heldKeys([]);

/** `judge` gives the error that a failure comes to, or null to pass over it. */
function ask(request, use, onFailure, judge) {
  const given = request.arguments;
  if (typeof request.name !== "string" || typeof given !== "object" || !given || Array.isArray(given)) {
    throw new TypeError('Give the arguments as an object, as in api.call("scene_query", { tag: "coin" }).');
  }
  const logged = (failure) => {
    onFailure?.();
    const error = judge ? judge(failure) : failure;
    if (!error) return;
    __pie.log(`${request.name} failed: ${__pie.describe(error).message}`);
    throw error;
  };
  return __pie.strict(__pie.request("call", request).then(use, logged));
}

const one = (name, given) => ask({ name, arguments: given, handles: true }, ([object]) => Handle.for(object));

const api = {
  get frame() { return frame; },
  get time() { return played / FRAMES_A_SECOND; },
  get keys() { return held; },
  get mouse() { return mouse; },
  get aim() { return aim(); },
  get gamepad() { return gamepad; },
  get touches() { return touches(); },
  isDown(key, another) {
    if (typeof another === "string") throw new TypeError('api.isDown takes one key. For several, use ["w", "up"].some(api.isDown).');
    return Array.prototype.includes.call(held, keyNamed(key));
  },
  log: __pie.log,
  wait(seconds) {
    if (!Number.isFinite(seconds)) throw new TypeError(`api.wait takes a number of seconds, not ${String(seconds)}.`);
    if (controls.state.paused) __pie.log(`api.wait(${seconds}) stands still until api.resume(), since the game is paused.`);
    return __pie.wait(__pie.labelled(new Promise((resolve) => setTimeout(resolve, seconds * 1000)), "timer"));
  },
  find: (target) => one("scene_object_inspect", { target }),
  findAll(query = {}) {
    const request = { name: "scene_query", arguments: checkFields(query, 'api.findAll({ tag: "coin" })'), handles: true };
    return ask(request, (all) => {
      if (!all.length && !initialized) __pie.log(`findAll(${JSON.stringify(query)}) found nothing.`);
      return all.map(Handle.for);
    });
  },
  spawn: (fields = {}) => one("scene_object_edit", { ...checkFields(fields, 'api.spawn({ prefab: "Coin" })'), action: "create" }),
  call(name, given = {}) {
    if (name === "scene_object_edit") assignments.clear(); // Sent again, they could undo it.
    return ask({ name, arguments: given }, (result) => {
      if (name === "scene_object_edit") result.objects.forEach(Handle.describe);
      return result;
    });
  },
  ...SENSING,
  ...SOUND,
  registerAction(action) {
    if (initialized) throw new Error("registerAction works only until game_init has returned.");
    actions.register(action);
  },
  [Symbol.toPrimitive]() {
    throw new TypeError("This is the api, which every hook is given first, as in game_update(api, dt).");
  },
};

Object.defineProperties(api, Object.getOwnPropertyDescriptors(GAME_API));

const API_ADVICE = byWord({
  ...GAME_ADVICE,
  "dt delta deltaTime": "It is the second parameter of game_update(api, dt).",
  "input keyboard isKeyDown isPressed getKey keyDown": 'Use api.isDown("w").',
  "random": "Use Math.random(), which follows the seed.",
  "destroy remove setText setData edit": "That is a method of an object's handle, from `await api.find(name)`.",
  "physics ray castRay rayCast linecast": "Use api.raycast({ origin, direction }).",
  "overlapSphere overlapBox overlaps nearby": "Use api.overlap({ position, radius }).",
  "sound sounds audio play playAudio playMusic playSfx playEffect": `Use ${SOUND_USAGE}, with loop: true for music.`,
  "stopMusic stopAudio stopSounds stopAllSounds": "Use api.stopSound(path), or with no path for all.",
  "on addEventListener": `Declare a hook: ${HOOK_NAMES.join(", ")}.`,
});
refuseWrites(api, "api.", byWord({ paused: "Use api.pause() and api.resume().", storage: "Use api.storage.set(key, value)." }));
Object.setPrototypeOf(
  api,
  strictPrototype((_, key, isWrite) => {
    const advice = isWrite ? "Keep the mod's own values in its variables." : (API_ADVICE.get(key) ?? hint(key, Object.keys(api)));
    return `The api has no \`${key}\`. ${advice}`;
  }),
);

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
      await api.call("scene_object_edit", { edits: edits.splice(0, MAX_EDITS) });
    }
    inFrames = phase === "init";
    initialized = true;
    __pie.notify("returned", actions.declared());
  } catch (error) {
    fail(phase, error);
  }
}

function init() {
  hooks = findHooks();
  if (hooks.game_onClick) checkBuiltIn("game_onClick");
  __pie.notify("hooks", Object.keys(hooks));
  return hooks.game_init?.(api);
}

const contactOf = (hook) => strictPrototype((_, key) => `A contact has no \`${key}\`. It is called as ${signature(hook)}.`);
const PRESS = strictPrototype((_, key) => `A press has no \`${key}\`. It is called as ${signature("game_onButton")}.`);
const [TRIGGER, COLLISION] = ["game_onTrigger", "game_onCollision"].map(contactOf);

function touch({ type, started, a, b }) {
  [a, b] = [a, b].map((object) => Handle.touched(object, started));
  if (type === "trigger") runHook("contact", hooks.game_onTrigger, { __proto__: TRIGGER, trigger: a, other: b, started });
  else runHook("contact", hooks.game_onCollision, { __proto__: COLLISION, a, b, started });
}

/** A run that ends with nothing to say is sent as its number. */
const acted = [];

function act({ scope, cancels, starts }) {
  for (const number of cancels) if (signals.has(number)) AbortSignal.abort(signals.get(number));
  for (const [id, action, treeId, args] of starts) {
    const signal = new AbortSignal();
    const end = (result) => signal.aborted || acted.push(result.status === "success" && Object.keys(result).length === 2 ? id : result);
    const outcome = actions.run({ id, action, treeId, arguments: args }, scope, signal);
    if (outcome instanceof Promise) {
      signals.set(id, signal);
      outcome.then((result) => (signals.delete(id), end(result)));
    } else end(outcome);
  }
}

const HANDLERS = {
  prepare({ world, level, seed, name, text, loads }) {
    __pie.makeRepeatable(loads ? `${seed}:${name}:${loads}` : `${seed}:${name}`);
    isBuiltIn = loads !== null;
    source = withoutComments(text);
    Object.freeze(Object.defineProperties(api, Object.getOwnPropertyDescriptors({ world, level, seed, name })));
  },
  init: () => runBetweenFrames("init", init),
  key: (keys) => keys.forEach((key) => runHook("key", hooks.game_onKey, key)),
  click: (events) => events.forEach(click),
  button: (object) => runHook("button", hooks.game_onButton, { __proto__: PRESS, button: pressedButton(object) }),
  contact: (events) => events.forEach(touch),
  update(dt) {
    if (hooks.game_update) framesInUpdate = Math.round(dt * FRAMES_A_SECOND);
    runHook("update", hooks.game_update, dt);
  },
  act,
  resume() {},
  dispose: () => runBetweenFrames("dispose", hooks.game_dispose),
};

for (const [name, handler] of Object.entries(HANDLERS)) {
  __pie.on(name, (data) => {
    frame = data.frame;
    played = data.played ?? frame;
    if (data.keys.length !== held.length || data.keys.some((key, at) => key !== held[at])) held = heldKeys(data.keys);
    data.described?.forEach(Handle.describe);
    let start = 0;
    for (const [bytes, whole] of data.rows) readRows(start, (start += bytes / 8), whole);
    handler(data.value);
  });
}
__pie.onUnhandled((error, phase = "call") => fail(phase, error));
__pie.beforeDrain(() => {
  controls.send();
  if (assignments.size) assignments.clear();
  if (acted.length) __pie.notify("acted", acted.splice(0));
  return inFrames ? packUnsent() : 0;
});
