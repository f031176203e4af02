// JavaScript says nothing when code reads or sets a member that is not there. The objects that a mod is given do.

/** The mod's source without its comments, which tells its own names from slips. */
// biome-ignore lint/style/useConst: api.js sets it.
let source = "";
const QUOTED = /"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`(?:\\[\s\S]|[^`\\])*`/g;
const QUOTED_OR_COMMENT = new RegExp(`(${QUOTED.source})|//.*|/\\*[^]*?\\*/`, "g");
const withoutComments = (code) => code.replace(QUOTED_OR_COMMENT, (_, quoted) => quoted ?? " ");

/** JavaScript and the bridge ask any object for these. */
const PROBED = new Set(["then", "toJSON", "stack", "fromHost"]);

function editDistance(a, b) {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (const letter of a) {
    const next = [row[0] + 1];
    for (let at = 0; at < b.length; at++) next.push(Math.min(next[at] + 1, row[at + 1] + 1, row[at] + (letter !== b[at])));
    row = next;
  }
  return row[b.length];
}

function nearest(word, known) {
  const distance = (name) => editDistance(word.toLowerCase(), name.toLowerCase());
  return known.filter((name) => distance(name) <= word.length / 4).sort((a, b) => distance(a) - distance(b))[0];
}

function hint(word, known) {
  const meant = nearest(word, known);
  return meant ? `Did you mean \`${meant}\`?` : `It has ${known.join(", ")}.`;
}

/** From advice, each with the words that call for it, to the advice for a word. */
const byWord = (table) => new Map(Object.entries(table).flatMap(([words, advice]) => words.split(" ").map((word) => [word, advice])));

/** A last link for a chain of prototypes, so only a member that is missing pays for it.
 *  `errorFor(object, key, isWrite)` gives an error's message, or nothing to let it be. */
function strictPrototype(errorFor, base = Object.prototype) {
  function check(object, key, isWrite) {
    const message = typeof key === "string" && !(key in base) && !PROBED.has(key) && errorFor(object, key, isWrite);
    if (message) throw new TypeError(message);
  }
  return new Proxy(Object.create(base), {
    get: (target, key, object) => (check(object, key, false), Reflect.get(target, key, object)),
    set: (target, key, value, object) => (check(object, key, true), Reflect.set(target, key, value, object)),
  });
}

/** Outside strict mode, setting a member that has only a getter does nothing. */
function refuseWrites(owner, what, advice = new Map()) {
  for (const [key, { get, set }] of Object.entries(Object.getOwnPropertyDescriptors(owner))) {
    if (!get || set) continue;
    const refuse = () => {
      throw new TypeError(`${what}${key} can only be read. ${advice.get(key) ?? ""}`.trim());
    };
    Object.defineProperty(owner, key, { set: refuse });
  }
}

const usesOf = new Map();

/** Whether the mod's source sets a member of this name, and whether it reads one. In doubt, it does. */
function uses(key) {
  if (!/^[A-Za-z_]\w*$/.test(key)) return { sets: true, reads: true };
  if (!usesOf.has(key)) {
    const has = (pattern) => new RegExp(pattern).test(source + (globalThis.__importedCode ?? ""));
    const plainly = has(`\\.${key}\\s*=(?!=)`);
    const sets = plainly || has(`\\.${key}\\s*(\\?\\?|\\|\\|)=|\\b${key}\\s*:|["']${key}["']`) || !has(`\\b${key}\\b`);
    usesOf.set(key, { sets, reads: !plainly || has(`\\.${key}\\b(?!\\s*=(?!=))|[{,]\\s*${key}\\s*[,}=]|["']${key}["']`) });
  }
  return usesOf.get(key);
}

function checkFields(fields, usage) {
  if (typeof fields !== "object" || !fields || Array.isArray(fields)) throw new TypeError(`Give an object, as in ${usage}.`);
  return fields;
}
