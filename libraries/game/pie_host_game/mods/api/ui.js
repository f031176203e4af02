// A bar's and a button's own members on a handle, and the press of a button. It shares a scope with the other files here.
for (const [member, holder] of Object.entries({ value: "bar", max: "bar", disabled: "button" })) {
  // On any other object, a mod may keep a value of its own under this name.
  const others = Object.getPrototypeOf(Handle.prototype);
  Object.defineProperty(Handle.prototype, member, {
    get() {
      if (!Handle.has(this, holder)) return Reflect.get(others, member, this);
      const fields = Handle.fieldsOf(this, holder);
      return fields[member] ?? fields.max ?? 1;
    },
    set(given) {
      if (!Handle.has(this, holder)) return void Reflect.set(others, member, given, this);
      if (holder === "bar" && !Number.isFinite(given)) {
        throw new TypeError(`The \`${member}\` of "${this.name}" cannot be ${String(given)}. Give a number.`);
      }
      const value = holder === "bar" ? given : Boolean(given);
      this.components[holder][member] = value;
    },
  });
}

/** One that could not be inspected comes as an object in a contact does. */
const pressedButton = (object) => (object.components ? Handle.for(object) : Handle.touched(object, true));
