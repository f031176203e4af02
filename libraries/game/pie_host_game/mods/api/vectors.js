// A part of an object's pose, as a live view of its row.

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
    Object.defineProperties(this, OWN_AXES);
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

  [Symbol.toPrimitive](kind) {
    if (kind === "number") throw new TypeError("A vector is not a number. Use its x, y or z.");
    return this.toString();
  }

  toJSON() { return [this.x, this.y, this.z]; }
  toString() { return `[${this.toJSON().join(", ")}]`; }
  [Symbol.iterator]() { return this.toJSON().values(); }
}

/** `{ ...vector }` copies only what is its own. */
const OWN_AXES = {};

// Everywhere else in the host a vector is a list, so position[0] must not be a silent mistake.
[..."xyz"].forEach((axis, index) => {
  const access = Object.getOwnPropertyDescriptor(Vector.prototype, axis);
  Object.defineProperty(Vector.prototype, index, access);
  OWN_AXES[axis] = { ...access, enumerable: true };
});

const VECTOR_ADVICE = "It has x, y, z, set(x, y, z) and distanceTo(other), and [...vector] is a copy as a list.";
Object.setPrototypeOf(Vector.prototype, strictPrototype((_, key) => `A vector has no \`${key}\`. ${VECTOR_ADVICE}`));
