// Rays and overlaps, which are answered in the middle of a hook.
const MAX_OVERLAPS = 500;

function callAtOnce(name, given, handles = false) {
  if (__pie.answersAtOnce()) return __pie.requestAtOnce({ name, arguments: given, handles });
  throw new TypeError(`In an engine's world, ${name} cannot answer at once. Await api.call("${name}", { ... }).`);
}

const findAtOnce = (target) => Handle.for(callAtOnce("scene_object_inspect", { target }, true)[0]);
const handleFor = ({ id }) => (handleOf.has(id) ? handleOf.get(id) : findAtOnce(id));

function withLists({ ignore = [], ...others }) {
  return { ...others, ignore: [ignore instanceof Set ? [...ignore] : ignore].flat().filter((each) => !each?.destroyed) };
}

const isVector = (value) => Array.isArray(value) || typeof value?.x === "number";

const SENSING = {
  raycast(origin, direction, options = {}) {
    const limits = typeof options === "number" ? { maxDistance: options } : options;
    const ray = isVector(origin) ? { origin, direction, ...limits } : checkFields(origin, "api.raycast({ origin, direction })");
    const { object, point, normal, distance } = callAtOnce("scene_raycast", withLists(ray));
    const handle = object && handleFor(object);
    // What the mod has just destroyed is still in the world until its hook returns.
    if (handle?.destroyed) return SENSING.raycast({ ...ray, ignore: [...withLists(ray).ignore, handle.id] });
    return handle ? { object: handle, point, normal, distance } : null;
  },
  overlap(position, radius, options = {}) {
    const shape =
      position instanceof Handle ? { target: position, ...radius }
      : isVector(position) ? { position, radius, ...options }
      : checkFields(position, "api.overlap({ position, radius })");
    const found = [];
    let cursor;
    do {
      const page = callAtOnce("scene_overlap", { ...withLists(shape), limit: MAX_OVERLAPS, cursor });
      found.push(...page.results.map(handleFor));
      cursor = page.cursor;
    } while (cursor);
    return found.filter((handle) => !handle.destroyed);
  },
};
