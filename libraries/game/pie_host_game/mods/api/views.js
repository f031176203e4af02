// Plain data that a mod changes in place, such as a handle's `data`.

const isPlain = (value) => Array.isArray(value) || (Boolean(value) && Object.getPrototypeOf(value) === Object.prototype);

function copied(value) {
  if (value instanceof Vector) return __pie.withAxes(value.toJSON());
  if (!isPlain(value)) return value;
  if (Array.isArray(value)) return value.length === 3 ? __pie.withAxes(value.map(copied)) : value.map(copied);
  return Object.fromEntries(Object.entries(value).map(([key, each]) => [key, copied(each)]));
}

/** The world keeps JSON, so anything else would turn into another thing a frame later. */
function checkStorable(value, key) {
  if (isPlain(value)) return Object.values(value).forEach((each) => checkStorable(each, key));
  if (Object(value) !== value || value instanceof Vector || value instanceof Handle || !Object.getPrototypeOf(value)) return;
  const kind = value[Symbol.toStringTag] ?? value.constructor.name;
  const advice = value instanceof Promise ? "Put `await` before it." : "Keep it in a variable of the mod's.";
  throw new TypeError(`\`${String(key)}\` cannot hold a ${kind}, since an object's data is JSON. ${advice}`);
}

/** For a member that is not there, at `path` in an object's components. */
function checkMissing(path, key) {
  if (typeof key !== "string" || PROBED.has(key)) return;
  const meant = !path.length && !(key in DEFAULTS) && nearest(key, Object.keys(DEFAULTS));
  if (meant) throw new TypeError(`There is no component \`${key}\`. Did you mean \`${meant}\`?`);
  const fields = path.length === 1 && path[0] !== "data" && DEFAULTS[path[0]];
  if (fields && !(key in fields)) throw new TypeError(`A ${path[0]} has no \`${key}\`. ${hint(key, Object.keys(fields))}`);
}

/** `now`, in the objects of `old` where they are of one kind, so that the parts which a mod has kept stay true. */
function updated(old, now) {
  if (old instanceof Handle && old.id === now) return old;
  if (!isPlain(old) || !isPlain(now) || Array.isArray(old) !== Array.isArray(now)) return copied(now);
  for (const key of Object.keys(old)) if (!Object.hasOwn(now, key)) delete old[key];
  for (const [key, value] of Object.entries(now)) old[key] = updated(old[key], value);
  if (Array.isArray(old)) old.length = now.length;
  return old;
}

const views = new WeakMap();

/** What is stored when `now` is assigned over `old`. A part that is given back stays tied to its object. */
const assigned = (old, now) => (now && views.get(old) === now ? old : copied(now));

/** A view of plain data that calls `changed` with the path of each change, however deep. */
function observed(target, changed, onMissing, path = []) {
  if (views.has(target)) return views.get(target);
  const view = new Proxy(target, {
    get(_, key) {
      if (!(key in target)) onMissing?.(path, key);
      return Object.hasOwn(target, key) && isPlain(target[key]) ? observed(target[key], changed, onMissing, [...path, key]) : target[key];
    },
    set(_, key, value) {
      if (target[key] !== value) {
        checkStorable(value, path[1] ?? key);
        target[key] = assigned(target[key], value);
        changed([...path, key]);
      }
      return true;
    },
    deleteProperty(_, key) {
      if (Object.hasOwn(target, key) && delete target[key]) changed([...path, key]);
      return true;
    },
  });
  views.set(target, view);
  return view;
}
