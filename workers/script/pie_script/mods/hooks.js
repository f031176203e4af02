// Finding a mod's hooks, and the functions that were meant as hooks and would never be called or never match.
const HOOKS = {
  game_init: { parameters: ["api"], alike: /^(init|initiali[sz]e|start|ready|awake|setup|load|create)$/ },
  game_update: { parameters: ["api", "dt"], alike: /^((fixed|late)?update|tick|frame|(physics)?process|loop|step)$/ },
  game_onKey: { parameters: ["api", "key"], alike: /^(key(down|up|press|pressed|release|released)?|input)$/ },
  game_onCollision: { parameters: ["api", "{ a, b, started }"], alike: /^(colli(sion|de)(enter|exit|stay)?|contact|hit)$/ },
  game_onTrigger: { parameters: ["api", "{ trigger, other, started }"], alike: /^(trigger(enter|exit|stay)?|bodyentered)$/ },
  game_dispose: { parameters: ["api"], alike: /^(dispose|destroy|unload|cleanup|stop|exit)$/ },
};
const HOOK_NAMES = Object.keys(HOOKS);
const signature = (name) => `${name}(${HOOKS[name].parameters.join(", ")})`;

/** By evaluating its name, since a top-level `const` is no property of globalThis. */
const topLevel = (name) => (0, eval)(`typeof ${name} === "function" && ${name}`);

function findHooks() {
  const found = Object.fromEntries(HOOK_NAMES.map((name) => [name, topLevel(name)]).filter(([, hook]) => hook));
  const code = source.replace(QUOTED, (text) => (text[0] === "`" ? text : '""')).replace(/\bexport\s*\{[^}]*\}/g, "");
  const words = code.match(/(?<![\w$])[A-Za-z_]\w*/g) ?? [];
  for (const [name, places] of Map.groupBy(words, (word) => word)) {
    if (found[name]) checkParameters(name, found[name]);
    else if (HOOK_NAMES.includes(name)) checkNotHidden(name, code);
    else if (places.length === 1) checkNotMeantAsHook(name);
  }
  if (!Object.keys(found).length) throw new Error(`It has none of the functions ${HOOK_NAMES.join(", ")}.`);
  return found;
}

function checkNotHidden(name, code) {
  if (new RegExp(`\\b${name}\\s*[(=:]`).test(code)) {
    throw new Error(`${name} would never be called. Declare it at the top of the file: function ${signature(name)} { ... }`);
  }
}

/** `name` is in the source only once, so if it is a function's, nothing of the mod's calls it. */
function checkNotMeantAsHook(name) {
  const stem = name.toLowerCase().replaceAll("_", "").replace(/^(game|mod)?(on)?/, "");
  const isLong = name.length > 7 && name.length < 30;
  const meant = HOOK_NAMES.find((hook) => HOOKS[hook].alike.test(stem)) ?? (isLong && nearest(name, HOOK_NAMES));
  if ((meant || name.startsWith("game_")) && topLevel(name)) {
    const advice = meant ? `Use ${signature(meant)}.` : `The hooks are ${HOOK_NAMES.join(", ")}.`;
    const release = /key_?(up|release)/i.test(name) ? " It hears of presses only: for a release, watch api.isDown(key)." : "";
    throw new Error(`${name} is not a hook, and nothing calls it. ${advice}${release}`);
  }
}

function checkParameters(name, hook) {
  const text = withoutComments(String(hook));
  const [first = "", second = ""] = (/^[^(=]*\(([^)]*)\)/.exec(text)?.[1] ?? /(\w+)\s*=>/.exec(text)?.[1] ?? "").split(",").map((each) => each.trim());
  const lacksApi = /^(dt|delta(Time)?|key|event|other|collision|trigger)$/.test(first);
  const readsEvent = name === "game_onKey" && /^\w+$/.test(second) && new RegExp(`\\b${second}\\??\\.(key|code|started|down|pressed)\\b`).test(text);
  if (lacksApi || readsEvent || (name === "game_onKey" && second.startsWith("{")) || hook.length > 2) {
    const key = name === "game_onKey" ? ' `key` is text, such as "w", and it hears of presses only.' : "";
    throw new TypeError(`${name} has the wrong parameters. It is called as ${signature(name)}.${key}`);
  }
  if (/Generator/.test(hook[Symbol.toStringTag])) {
    throw new TypeError(`${name} is a generator, so it would never run. Make it async, and await api.wait(seconds).`);
  }
  if (name === "game_onKey" && /^\w+$/.test(second)) checkKeys(text, second);
}

/** A key arrives in one spelling, so a comparison with another is never true. */
function checkKeys(text, key) {
  if (new RegExp(`\\b${key}\\s*=(?![=>])`).test(text)) return;
  const switches = text.match(/\bswitch\s*\([^)]*\)/g) ?? [];
  const cases = switches.every((each) => each.replace(/\s/g, "") === `switch(${key})`) ? "|\\bcase" : "";
  const pattern = new RegExp(`(?:(?<![\\w.])${key}\\s*[!=]==?${cases})\\s*["']([^"']*)["']`, "g");
  const compared = [...text.matchAll(pattern)].map(([, word]) => word);
  for (const word of compared) {
    const name = KEYS.get(word.toLowerCase());
    if (!compared.includes(name)) {
      throw new RangeError(`game_onKey is never given "${word}". ${name ? `That key arrives as "${name}".` : KEY_NAMES}`);
    }
  }
}
