// A context's copy of what the whole game shares. controls.py sends the others' changes ahead of each step.
const controls = (() => {
  const texts = new Map();
  const unsent = new Set();
  const state = { paused: false, level: "" };
  let size = 0;
  let pausing = null;

  const sizeOf = (key, text) => (text == null ? 0 : key.length + text.length);

  function put(key, text) {
    size += sizeOf(key, text) - sizeOf(key, texts.get(key));
    if (text == null) texts.delete(key);
    else texts.set(key, text);
  }

  function named(key) {
    const name = Number.isFinite(key) ? String(key) : key;
    if (typeof name === "string" && name && name.length <= STORAGE.MAX_KEY_CHARACTERS) return name.toWellFormed();
    const given = typeof key === "string" ? `one of ${key.length}` : typeof key === "object" && key ? "an object" : String(key);
    throw new TypeError(`A key of the storage is text of 1 to ${STORAGE.MAX_KEY_CHARACTERS} characters, as in storage.set("best", 3), not ${given}.`);
  }

  const isDeeper = (value, depth) => typeof value === "object" && value && Object.values(value).some((each) => !depth || isDeeper(each, depth - 1));

  function textOf(key, value) {
    if (typeof value === "function" || typeof value === "symbol") throw new TypeError(`The storage holds JSON, and "${key}" is a ${typeof value}.`);
    const plain = __pie.sendable({ [key]: value })[key];
    if (isDeeper(plain, STORAGE.MAX_DEPTH)) throw new RangeError(`The value for "${key}" is nested more than ${STORAGE.MAX_DEPTH} deep.`);
    return JSON.stringify(plain);
  }

  function write(key, text) {
    if (text === texts.get(key)) return;
    const isFull = text !== undefined && !texts.has(key) && texts.size >= STORAGE.MAX_KEYS;
    if (isFull || size + sizeOf(key, text) - sizeOf(key, texts.get(key)) > STORAGE.MAX_CHARACTERS) {
      const limit = `${STORAGE.MAX_KEYS} keys, and ${STORAGE.MAX_CHARACTERS} characters of JSON in all`;
      throw new RangeError(`There is no room for "${key}". A game's storage holds ${limit}. Store less, or remove some keys.`);
    }
    put(key, text);
    unsent.add(key);
  }

  const methods = {
    get: (key, fallback) => (texts.has(named(key)) ? __pie.withAxes(JSON.parse(texts.get(named(key)))) : fallback),
    set: (key, value) => write(named(key), value === undefined ? undefined : textOf(named(key), value)),
    has: (key) => texts.has(named(key)),
    remove: (key) => write(named(key), undefined),
    delete: (key) => methods.remove(key),
    keys: () => [...texts.keys()].sort(),
    clear: () => methods.keys().forEach(methods.remove),
    toJSON: () => Object.fromEntries(methods.keys().map((key) => [key, methods.get(key)])),
  };

  function refuse(key) {
    throw new TypeError(`The storage has no \`${String(key)}\`. Use get(key), set(key, value), has(key), remove(key), keys() or clear().`);
  }

  const isProbe = (key) => typeof key !== "string" || ["then", "stack", "fromHost"].includes(key);

  __pie.on("news", ({ paused, level, stored }) => {
    Object.assign(state, { paused, level });
    for (const [key, text] of stored) put(key, text);
  });

  return {
    state,
    storage: new Proxy(methods, {
      get: (target, key) => (key in target || isProbe(key) ? target[key] : refuse(key)),
      set: (_, key) => refuse(key),
      deleteProperty: (_, key) => refuse(key),
    }),
    pause: (paused) => void (state.paused = pausing = paused),
    /** At the end of each step. */
    send() {
      if (pausing === null && !unsent.size) return;
      const changes = [pausing, [...unsent].map((key) => [key, texts.get(key) ?? null])];
      pausing = null;
      unsent.clear();
      __pie.notify("controls", changes);
    },
  };
})();
