// Objects as a mod sees them. Their poses are kept here, so that reading and writing one needs no call.
// A row is as `pie_contracts.frames.POSE` has it: place, mask, position, rotation, scale, velocity.
const ROW = 14;
const MOST_WATCHED = 20000;
const LARGEST = 1e15;
const [POSITION, ROTATION, SCALE, HORIZONTAL, VERTICAL, GROUNDED, DESTROYED] = [1, 2, 4, 8, 16, 32, 64];
const WHOLE = POSITION | ROTATION | SCALE | HORIZONTAL | VERTICAL;
const COLUMN = { position: 2, rotation: 5, scale: 8, velocity: 11 };
const PART_OF_COLUMN = [0, 0, ...[POSITION, ROTATION, SCALE].flatMap((part) => [part, part, part])];
PART_OF_COLUMN.push(HORIZONTAL, VERTICAL, HORIZONTAL);

const rows = new Float64Array(MOST_WATCHED * ROW);
const known = new Uint8Array(MOST_WATCHED);
const flags = new Uint8Array(MOST_WATCHED);
const unsentParts = new Uint8Array(MOST_WATCHED);
const handleAt = [];
const handleOf = new Map();
let unsent = [];

/** Only a number that differs from the world's is marked to be sent. */
function write(place, column, value) {
  if (typeof value !== "number" || !(Math.abs(value) <= LARGEST)) {
    const field = `${Object.keys(COLUMN)[Math.floor((column - 2) / 3)]}.${"xyz"[(column - 2) % 3]}`;
    const given = typeof value === "string" ? JSON.stringify(value) : String(value);
    throw new TypeError(`The ${field} of "${handleAt[place].name}" cannot be ${given}. Give a number within ±1e15.`);
  }
  if (rows[place * ROW + column] === value) return;
  rows[place * ROW + column] = value;
  if (!unsentParts[place]) unsent.push(place);
  unsentParts[place] |= PART_OF_COLUMN[column];
}

/** The world's rows are whole. Those that another mod wrote hold only what their masks say. */
function readRows(from, to, whole) {
  const given = __pie.poses();
  for (let start = from; start < to; start += ROW) {
    const place = given[start];
    const parts = (whole ? WHOLE : given[start + 1]) & ~unsentParts[place];
    for (let column = 2; column < ROW; column++) {
      if (parts & PART_OF_COLUMN[column]) rows[place * ROW + column] = given[start + column];
    }
    if (whole) {
      known[place] = 1;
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

function triple(vector) {
  if (Array.isArray(vector) && vector.length === 3) return vector;
  if (typeof vector?.x === "number") return [vector.x, vector.y, vector.z];
  throw new TypeError(`Expected [x, y, z] or {x, y, z}, not ${JSON.stringify(vector)}.`);
}

class Vector {
  #place;
  #column;
  #start;

  constructor(place, column) {
    this.#place = place;
    this.#column = column;
    this.#start = place * ROW + column;
  }

  get x() { return rows[this.#start]; }
  get y() { return rows[this.#start + 1]; }
  get z() { return rows[this.#start + 2]; }
  set x(value) { write(this.#place, this.#column, value); }
  set y(value) { write(this.#place, this.#column + 1, value); }
  set z(value) { write(this.#place, this.#column + 2, value); }

  set(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }

  distanceTo(other) {
    const [x, y, z] = triple(other);
    return Math.hypot(x - this.x, y - this.y, z - this.z);
  }

  toJSON() { return [this.x, this.y, this.z]; }
  toString() { return `[${this.toJSON().join(", ")}]`; }
  [Symbol.iterator]() { return this.toJSON().values(); }
}

// Everywhere else in the host a vector is a list, so position[0] must not be a silent mistake.
[..."xyz"].forEach((axis, index) => {
  Object.defineProperty(Vector.prototype, index, Object.getOwnPropertyDescriptor(Vector.prototype, axis));
});

class Handle {
  #place;
  #position;
  #rotation;
  #scale;
  #velocity;
  #active;
  #text;

  /** The one handle of an object that the host has described. */
  static for({ id, name, path, tags, active, components, place, position, rotation, scale }) {
    if (!known[place]) {
      const body = components.characterController ?? components.rigidBody;
      rows.set([...position, ...rotation, ...scale, ...(body?.velocity ?? [0, 0, 0])], place * ROW + COLUMN.position);
      flags[place] = body?.grounded ? GROUNDED : 0;
      known[place] = 1;
    }
    handleOf.set(id, (handleAt[place] ??= new Handle(place)));
    handleAt[place].#active = active;
    return Object.assign(handleAt[place], { id, name, path, tags, components, data: components.data ?? {} });
  }

  constructor(place) {
    this.#place = place;
    this.#position = new Vector(place, COLUMN.position);
    this.#rotation = new Vector(place, COLUMN.rotation);
    this.#scale = new Vector(place, COLUMN.scale);
    this.#velocity = new Vector(place, COLUMN.velocity);
  }

  get position() { return this.#position; }
  get rotation() { return this.#rotation; }
  get scale() { return this.#scale; }
  get velocity() { return this.#velocity; }
  set position(vector) { this.#position.set(...triple(vector)); }
  set rotation(vector) { this.#rotation.set(...triple(vector)); }
  set scale(vector) { this.#scale.set(...triple(vector)); }
  set velocity(vector) { this.#velocity.set(...triple(vector)); }
  get active() { return this.#active; }
  set active(active) { if (active !== this.#active) this.edit({ active }); }
  get grounded() { return (flags[this.#place] & GROUNDED) !== 0; }
  get destroyed() { return (flags[this.#place] & DESTROYED) !== 0; }

  /** A pose goes the way of every other write to it, or an earlier one would land later and win. */
  edit({ position, rotation, scale, ...fields }) {
    if (position) this.position = position;
    if (rotation) this.rotation = rotation;
    if (scale) this.scale = scale;
    this.#active = fields.active ?? this.#active;
    if (fields.components?.text !== undefined) this.#text = fields.components.text?.text;
    if (!Object.keys(fields).length) return Promise.resolve();
    return ask({ name: "scene_object_edit", arguments: { ...fields, action: "update", target: this.id } }, () => {});
  }

  setText(value) {
    const text = String(value);
    return text === this.#text ? Promise.resolve() : this.edit({ components: { text: { text } } });
  }

  setData(values) {
    Object.assign(this.data, values);
    return this.edit({ components: { data: values } });
  }

  duplicate(fields) {
    const { position, rotation, scale } = this;
    return one("scene_object_edit", { position, rotation, scale, ...fields, action: "duplicate", target: this.id });
  }

  destroy() {
    if (this.destroyed) return Promise.resolve();
    flags[this.#place] |= DESTROYED;
    return ask({ name: "scene_object_edit", arguments: { action: "destroy", target: this.id } }, () => {});
  }

  /** So that a handle can stand wherever a call wants a target or a parent. */
  toJSON() { return this.id; }
}
