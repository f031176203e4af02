// Plain data that a mod changes in place, such as a handle's `data`.

const isPlain = (value) => Array.isArray(value) || (Boolean(value) && Object.getPrototypeOf(value) === Object.prototype);

function copied(value) {
  if (!isPlain(value)) return value;
  return Array.isArray(value) ? value.map(copied) : Object.fromEntries(Object.entries(value).map(([key, each]) => [key, copied(each)]));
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

/** A view of plain data that calls `changed` with the path of each change, however deep. */
function reporting(target, changed, path = []) {
  if (views.has(target)) return views.get(target);
  const view = new Proxy(target, {
    get: (_, key) => (Object.hasOwn(target, key) && isPlain(target[key]) ? reporting(target[key], changed, [...path, key]) : target[key]),
    set(_, key, value) {
      if (target[key] !== value) {
        target[key] = copied(value);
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
