// The poses of a mod's objects are kept here, so that reading and writing one needs no call.
// A row is as `pie_contracts.world.frames.POSE` has it: place, mask, position, rotation, scale, velocity.
const ROW = 14;
const MAX_WATCHED = 20000;
const MAX_MAGNITUDE = 1e15;
const [POSITION, ROTATION, SCALE, HORIZONTAL, VERTICAL, GROUNDED, DESTROYED] = [1, 2, 4, 8, 16, 32, 64];
const WHOLE = POSITION | ROTATION | SCALE | HORIZONTAL | VERTICAL;
const COLUMN = { position: 2, rotation: 5, scale: 8, velocity: 11 };
const PART_OF_COLUMN = [0, 0, ...[POSITION, ROTATION, SCALE].flatMap((part) => [part, part, part])];
PART_OF_COLUMN.push(HORIZONTAL, VERTICAL, HORIZONTAL);

const rows = new Float64Array(MAX_WATCHED * ROW);
const known = new Uint8Array(MAX_WATCHED);
const flags = new Uint8Array(MAX_WATCHED);
const hasBody = new Uint8Array(MAX_WATCHED);
const unsentParts = new Uint8Array(MAX_WATCHED);
const handleAt = [];
let unsent = [];

/** Only a number that differs from the world's is marked to be sent. */
function write(place, column, value) {
  if (typeof value !== "number" || !(Math.abs(value) <= MAX_MAGNITUDE)) {
    const field = `${Object.keys(COLUMN)[Math.floor((column - 2) / 3)]}.${"xyz"[(column - 2) % 3]}`;
    const given = typeof value === "string" ? JSON.stringify(value) : String(value);
    throw new TypeError(`The ${field} of "${handleAt[place].name}" cannot be ${given}. Give a number within ±1e15.`);
  }
  if (rows[place * ROW + column] === value) return;
  if (column >= COLUMN.velocity && !hasBody[place] && !(flags[place] & DESTROYED)) {
    const advice = "Change its position, or first give it one: edit({ components: { rigidBody: {} } }).";
    throw new TypeError(`"${handleAt[place].name}" has no rigidBody or characterController, so no velocity. ${advice}`);
  }
  rows[place * ROW + column] = value;
  if (!unsentParts[place]) unsent.push(place);
  unsentParts[place] |= PART_OF_COLUMN[column];
}

/** The world's rows are whole. Those that another mod wrote hold only what their masks say. */
function readRows(from, to, whole) {
  const given = __pie.poses();
  for (let start = from; start < to; start += ROW) {
    const place = given[start];
    const isGone = given[start + 1] & DESTROYED; // It keeps the pose that it last had.
    const parts = isGone ? 0 : (whole ? WHOLE : given[start + 1]) & ~unsentParts[place];
    for (let column = 2; column < ROW; column++) {
      if (parts & PART_OF_COLUMN[column]) rows[place * ROW + column] = given[start + column];
    }
    if (whole) {
      known[place] ||= !isGone;
      flags[place] = given[start + 1] | (flags[place] & DESTROYED);
    }
  }
}

function takeUnsent(take) {
  for (const place of unsent) {
    if (!(flags[place] & DESTROYED)) take(place, unsentParts[place]);
    unsentParts[place] = 0;
  }
  unsent = [];
}

function packUnsent() {
  if (!unsent.length) return 0;
  const packed = __pie.poses();
  let size = 0;
  takeUnsent((place, parts) => {
    packed[size] = place;
    packed[size + 1] = parts;
    for (let column = 2; column < ROW; column++) packed[size + column] = rows[place * ROW + column];
    size += ROW;
  });
  return size;
}

/** For game_init and game_dispose, which run between frames. */
function unsentAsEdits() {
  const edits = [];
  takeUnsent((place, parts) => {
    const { id, position, rotation, scale, velocity, components } = handleAt[place];
    const body = ["characterController", "rigidBody"].find((name) => components[name]);
    const edit = {};
    if (parts & POSITION) edit.position = position;
    if (parts & ROTATION) edit.rotation = rotation;
    if (parts & SCALE) edit.scale = scale;
    if (parts & (HORIZONTAL | VERTICAL) && body) edit.components = { [body]: { velocity } };
    if (Object.keys(edit).length) edits.push({ action: "update", target: id, ...edit });
  });
  return edits;
}
