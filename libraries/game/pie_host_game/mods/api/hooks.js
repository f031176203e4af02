// Finding a mod's hooks, and the functions that were meant as hooks and would never be called or never match.
const HOOKS = {
  game_init: { parameters: ["api"], alike: /^(init|initiali[sz]e|start|ready|awake|setup|load|create)$/ },
  game_update: { parameters: ["api", "dt"], alike: /^((fixed|late)?update|tick|frame|(physics)?process|loop|step)$/ },
  game_onKey: { parameters: ["api", "key"], alike: /^(key(down|up|press|pressed|release|released)?|input)$/ },
  game_onClick: { parameters: ["api", "{ object, point }"], alike: /^(click|(mouse|pointer)(down|click|pressed))$/ },
  game_onButton: { parameters: ["api", "{ button }"], alike: /^button(s|down|press|pressed|click|clicked)?$/ },
  game_onCollision: { parameters: ["api", "{ a, b, started }"], alike: /^(colli(sion|de)(enter|exit|stay)?([23]d)?|contact|hit)$/ },
  game_onTrigger: { parameters: ["api", "{ trigger, other, started }"], alike: /^(trigger(enter|exit|stay)?([23]d)?|(body|area)(entered|exited))$/ },
  game_dispose: { parameters: ["api"], alike: /^(dispose|destroy|unload|cleanup|stop|exit)$/ },
};
const HOOK_NAMES = Object.keys(HOOKS);
const signature = (name) => `${name}(${HOOKS[name].parameters.join(", ")})`;

/** By evaluating its name, since a top-level `const` is no property of globalThis. */
const topLevel = (name) => (0, eval)(`typeof ${name} === "function" && ${name}`);

function findHooks() {
  const found = Object.fromEntries(HOOK_NAMES.map((name) => [name, topLevel(name)]).filter(([, hook]) => hook));
  const embedded = (text) => (text[0] === "`" && /\$\{[\s\S]*/.exec(text)?.[0]) || '""';
  const code = source.replace(QUOTED, embedded).replace(/\bexport\s*\{[^}]*\}/g, "");
  const words = code.match(/(?<![\w$])[A-Za-z_]\w*/g) ?? [];
  for (const [name, places] of Map.groupBy(words, (word) => word)) {
    if (Object.hasOwn(found, name)) {
      checkDeclaredOnce(name, code);
      checkParameters(name, found[name]);
    } else if (HOOK_NAMES.includes(name)) checkNotHidden(name, code);
    else if (places.length === 1) checkNotMeantAsHook(name, found);
  }
  if (!Object.keys(found).length) throw new Error(`It has none of the functions ${HOOK_NAMES.join(", ")}.`);
  return found;
}

function checkDeclaredOnce(name, code) {
  if (code.match(new RegExp(`\\bfunction\\s+${name}\\s*\\([^)]*\\)[^;{\\n]*\\s*\\{`, "g"))?.length > 1) {
    throw new Error(`${name} is declared twice, so only the last would be called. Make them one function.`);
  }
}

function checkNotHidden(name, code) {
  if (new RegExp(`\\b${name}\\s*[(=:]`).test(code)) {
    throw new Error(`${name} would never be called. Declare it at the top of the file: function ${signature(name)} { ... }`);
  }
}

/** `name` is in the source only once, so if it is a function's, nothing of the mod's calls it. */
function checkNotMeantAsHook(name, found) {
  const stem = name.toLowerCase().replaceAll("_", "").replace(/^(game|mod)?(on)?/, "");
  const isLong = name.length > 7 && name.length < 30;
  const meant = HOOK_NAMES.find((hook) => HOOKS[hook].alike.test(stem)) ?? (isLong && nearest(name, HOOK_NAMES));
  const isSpareHelper = /^[a-z]+$/.test(name) && (found[meant] || /^(hit|stop|exit|destroy|load)$/.test(name));
  if (!isSpareHelper && (meant || name.startsWith("game_")) && topLevel(name)) {
    const advice = meant ? `Use ${signature(meant)}.` : `The hooks are ${HOOK_NAMES.join(", ")}.`;
    const release = /key_?(up|release)/i.test(name) ? " It hears of presses only: for a release, watch api.isDown(key)." : "";
    throw new Error(`${name} is not a hook, and nothing calls it. ${advice}${release}`);
  }
}

function checkParameters(name, hook) {
  const text = withoutComments(String(hook));
  const listed = /^[^(=]*\(([^)]*)\)/.exec(text)?.[1] ?? /(\w+)\s*=>/.exec(text)?.[1] ?? "";
  const [first = "", second = "", third = ""] = listed.replace(/\{.*\}/s, "{}").split(",").map((each) => each.trim());
  const lacksApi = /^(dt|delta(Time)?|key|event|other|collision|trigger|button)$/.test(first);
  const readsEvent = name === "game_onKey" && /^\w+$/.test(second) && new RegExp(`\\b${second}\\??\\.(key|code|started|down|pressed)\\b`).test(text);
  if (lacksApi || readsEvent || (name === "game_onKey" && second.startsWith("{")) || /^\w+$/.test(third)) {
    const key = name === "game_onKey" ? ' `key` is text, such as "w", and it hears of presses only.' : "";
    throw new TypeError(`${name} has the wrong parameters. It is called as ${signature(name)}.${key}`);
  }
  if (name === "game_onButton" && /(?<![\w.])button\s*[!=]==?\s*["']|\bswitch\s*\(\s*button\s*\)/.test(text)) {
    throw new TypeError(`In ${signature(name)}, \`button\` is a handle, and never equals a text. Test button.name.`);
  }
  if (/Generator/.test(hook[Symbol.toStringTag])) {
    throw new TypeError(`${name} is a generator, so it would never run. Make it async, and await api.wait(seconds).`);
  }
  if (name === "game_onKey" && /^\w+$/.test(second)) checkKeys(text, second);
}

/** A key arrives in one spelling, so a comparison with another is never true. */
function checkKeys(hook, key) {
  const text = hook.replaceAll(`${key}.toLowerCase()`, key);
  if (new RegExp(`\\b${key}\\s*=(?![=>])|\\b(const|let|var)\\s+\\[?${key}\\b|\\w\\(\\(?${key}\\)?\\s*=>`).test(text)) return;
  const switches = text.match(/\bswitch\s*\([^)]*\)/g) ?? [];
  const cases = switches.every((each) => each.replace(/\s/g, "") === `switch(${key})`) ? "|\\bcase" : "";
  const literal = `["'][^"']+["']`;
  const comparisons = [
    `(?:(?<![\\w.])${key}\\s*[!=]==?${cases})\\s*${literal}`,
    `${literal}\\s*[!=]==?\\s*${key}(?![\\w.[])`,
    `\\[(?:\\s*${literal}\\s*,?)+\\s*\\]\\.includes\\(${key}\\)`,
  ];
  const wordsIn = (comparison) => comparison.match(new RegExp(literal, "g")).map((quoted) => quoted.slice(1, -1));
  const compared = (text.match(new RegExp(comparisons.join("|"), "g")) ?? []).flatMap(wordsIn);
  for (const word of compared) {
    const name = KEYS.get(word.toLowerCase());
    if (!compared.includes(name)) {
      throw new RangeError(`game_onKey is never given "${word}". ${name ? `That key arrives as "${name}".` : KEY_NAMES}`);
    }
  }
}
