// Objects as a mod sees them. Setting anything but a pose is a call, which the handle shows at once.
const handleOf = new Map();
/** A step that makes no promise takes one trip into the engine, not two. */
const NOTHING_TO_DO = Promise.resolve();

const HANDLE_MEMBERS = [
  ...["position", "rotation", "scale", "velocity", "active", "visible", "color", "text", "name", "tags", "layer", "data"],
  ...["components", "id", "path", "grounded", "destroyed", "edit", "setText", "setData", "play", "duplicate", "destroy", "burst"],
];
/** What other engines call things. */
const HANDLE_ADVICE = byWord({
  "x y z transform localPosition setPosition translate move": "Use `position`, as in position.x += 1.",
  "worldPosition globalPosition global_position bounds children":
    'Await api.call("scene_object_inspect", { target: handle }), whose result has worldPosition, bounds and children.',
  "quaternion eulerAngles localRotation setRotation rotate rotateX rotateY rotateZ lookAt": "Use `rotation`, in degrees.",
  "localScale setScale": "Use `scale`.",
  "linearVelocity linear_velocity setVelocity addForce applyForce applyImpulse": "Use `velocity`.",
  "enabled hidden activeSelf setActive SetActive setVisible hide show": "Use `active`, or `visible` to stay solid.",
  "colour setColor opacity alpha modulate": 'Use `color`, as in color = "red", or "#ff000080" to see through it.',
  "tag hasTag compareTag CompareTag": 'Use `tags`, as in tags.includes("coin").',
  "userData getData": "Use `data`.",
  "isGrounded onGround is_on_floor": "Use `grounded`.",
  "parent setParent": "To move it under another, use edit({ parent }).",
  "remove queue_free Destroy": "Use destroy().",
  "getComponent GetComponent addComponent rigidbody": "Use `components`, as in components.rigidBody.mass = 2.",
  "animate animation animations playAnimation playClip crossFade stop stopAnimation": 'Use play("walk"), or play(null) to stop.',
  "emit emitParticles explode": "Use burst(count).",
  gameObject: "The handle is the object.",
  clone: "Await duplicate().",
});

/** A mod may keep values of its own on a handle, if it both sets and reads them. */
function missingMemberError(handle, key, isWrite) {
  const isOwn = isWrite ? uses(key).reads : uses(key).sets;
  if (isOwn && !isWrite && !(key in DEFAULTS) && !HANDLE_ADVICE.has(key) && !Object.hasOwn(handle.data, key)) return "";
  const holder = Object.keys(DEFAULTS).find((name) => Handle.has(handle, name) && key in DEFAULTS[name]);
  const advice =
    HANDLE_ADVICE.get(key) ??
    ((key in DEFAULTS && `Use components.${key}.`) ||
      (Object.hasOwn(handle.data, key) && (!isWrite || !isOwn) && `Use data.${key}.`) ||
      (holder && !isOwn && `Use components.${holder}.${key}.`) ||
      (!isOwn && `${hint(key, HANDLE_MEMBERS)} A game's own values go in \`data\`.`));
  return advice && `The handle of "${handle.name}" has no \`${key}\`. ${advice}`;
}

/** `DEFAULTS` has every field of each component, with null for those that may be absent. */
function withDefaults(name, fields) {
  return { ...Object.fromEntries(Object.entries(DEFAULTS[name] ?? {}).filter(([, value]) => value !== null)), ...fields };
}

/** A button's own `color` is only that of its text. */
const colorField = (component) => (component === "button" ? "background" : "color");

class Handle {
  #id;
  #name;
  #path;
  #tags = [];
  #layer = 0;
  #active = true;
  #components = { data: {} };
  #childCount = 0;
  /** The colour as the mod last spelled it, and as the world then stored it. */
  #spelling;
  #unansweredEdits = 0;
  #destroyed = false;
  /** It has these only once it has been found. */
  #place;
  #vectors;

  static #of(id) {
    if (!handleOf.has(id)) handleOf.set(id, new Handle(id));
    return handleOf.get(id);
  }

  /** The one handle of an object that the host has described. */
  static for(object) {
    const { id, components, place, position, rotation, scale } = object;
    if (!known[place]) {
      const body = components.characterController ?? components.rigidBody;
      rows.set([...position, ...rotation, ...scale, ...(body?.velocity ?? [0, 0, 0])], place * ROW + COLUMN.position);
      flags[place] |= body?.grounded ? GROUNDED : 0;
      known[place] = 1;
    }
    const handle = (handleAt[place] = Handle.#of(id));
    handle.#place = place;
    handle.#vectors ??= Object.fromEntries(Object.entries(COLUMN).map(([name, column]) => [name, new Vector(place, column)]));
    handle.#describe(object);
    return handle;
  }

  /** For an object in a contact, which the mod may never have found. */
  static touched({ id, name, path, tags, data }, started) {
    const isNew = !handleOf.has(id);
    const handle = Handle.#of(id);
    if (isNew || (started && !handle.#vectors)) Handle.#refresh(handle, { name, path, tags, components: { data } });
    return handle;
  }

  /** The world says what an object is like now. */
  static describe(object) {
    if (handleOf.has(object.id)) Handle.#refresh(handleOf.get(object.id), object);
  }

  /** While edits of its own are on their way, the handle is newer than any description. */
  static #refresh(handle, object) {
    if (!handle.#unansweredEdits) handle.#describe(object);
  }

  static has = (handle, component) => Boolean(handle.#components[component]);
  static fieldsOf = (handle, component) => handle.#components[component];

  constructor(id) {
    this.#id = id;
  }

  #describe({ name, path, tags = [], layer = 0, active = true, components, childCount = this.#childCount }) {
    [this.#name, this.#path, this.#layer, this.#active, this.#childCount] = [name, path, layer, active, childCount];
    updated(this.#tags, tags);
    const whole = Object.entries(components).map(([key, fields]) => [key, withDefaults(key, fields)]);
    updated(this.#components, { data: {}, ...Object.fromEntries(whole) });
    this.#noteBody();
  }

  /** As an assignment does, it leaves a field's former value as it was, for whoever has kept that. */
  #merge(name, fields) {
    const old = this.#components[name] ?? {};
    const given = Object.fromEntries(Object.entries(fields ?? {}).map(([key, value]) => [key, assigned(old[key], value)]));
    if (fields) this.#components[name] = Object.assign(old, { ...copied(withDefaults(name)), ...old, ...given });
    else if (name === "data") this.#components.data = updated(old, {});
    else delete this.#components[name];
  }

  #noteBody() {
    if (this.#vectors) hasBody[this.#place] = Boolean(this.#components.rigidBody ?? this.#components.characterController);
  }

  #found(member) {
    if (this.#vectors) return this.#vectors;
    if (__pie.answersAtOnce() && this.#findNow(member)) return this.#vectors;
    const advice = "Find it first: in game_init, or here with `await api.find(handle.id)`.";
    throw new TypeError(`The mod has not found "${this.#name}", so it cannot use its \`${member}\`. ${advice}`);
  }

  #findNow(member) {
    try {
      const [object] = callAtOnce("scene_object_inspect", { target: this.#id }, true);
      Handle.for(this.#unansweredEdits ? { ...object, ...this.#edited(object) } : object);
      if (this.#destroyed) flags[this.#place] |= DESTROYED;
      return true;
    } catch (error) {
      if (error.code === "UNSUPPORTED") return false;
      if (error.code !== "NOT_FOUND") throw error;
      throw new TypeError(`"${this.#name}" was destroyed before the mod had used it, so it has no \`${member}\`.`);
    }
  }

  /** What it has changed, and the world has yet to hear of. */
  #edited({ components }) {
    const changed = Object.entries(this.#components).map(([name, fields]) => [name, { ...components[name], ...fields }]);
    return { name: this.#name, active: this.#active, tags: this.#tags, components: { ...components, ...Object.fromEntries(changed) } };
  }

  #flag(value, member) {
    if (typeof value === "boolean" || value === 0 || value === 1) return Boolean(value);
    throw new TypeError(`The \`${member}\` of "${this.#name}" cannot be ${JSON.stringify(value)}. Give true or false.`);
  }

  get id() { return this.#id; }
  get path() { return this.#path; }
  get position() { return (this.#vectors ?? this.#found("position")).position; }
  get rotation() { return (this.#vectors ?? this.#found("rotation")).rotation; }
  get scale() { return (this.#vectors ?? this.#found("scale")).scale; }
  get velocity() { return (this.#vectors ?? this.#found("velocity")).velocity; }
  set position(vector) { this.position.set(...triple(vector)); }
  set rotation(vector) { this.rotation.set(...triple(vector)); }
  set scale(vector) { this.scale.set(...triple(vector)); }
  set velocity(vector) { this.velocity.set(...triple(vector)); }
  get destroyed() { return this.#destroyed || (flags[this.#place] & DESTROYED) !== 0; }

  get grounded() {
    if (this.#found("grounded") && this.#components.characterController) return (flags[this.#place] & GROUNDED) !== 0;
    const advice = "For a rigid body, use game_onCollision, or api.raycast downwards.";
    throw new TypeError(`"${this.#name}" has no characterController, so it is never \`grounded\`. ${advice}`);
  }

  get name() { return this.#name; }
  set name(name) { if (name !== this.#name) this.edit({ name }); }
  get layer() { return this.#found("layer") && this.#layer; }
  set layer(layer) { if (!this.#vectors || layer !== this.#layer) this.edit({ layer }); }
  get active() { return this.#active; }
  set active(active) { if (this.#flag(active, "active") !== this.#active) this.edit({ active: Boolean(active) }); }
  get text() { return this.#found("text") && this.#components[this.#lettered]?.text; }
  set text(text) { this.setText(text); }

  get color() {
    const stored = this.#found("color") && this.#components[this.#colored]?.[colorField(this.#colored)];
    return this.#spelling && this.#spelling.stored === stored ? this.#spelling.given : stored;
  }

  set color(color) {
    const holder = this.#colored;
    if (color == null) throw new TypeError(`The color of "${this.#name}" cannot be ${color}. Give "red" or "#ff0000".`);
    if (this.#vectors && color === this.color) return;
    const fields = holder === "material" ? { color } : { components: { [holder]: { [colorField(holder)]: color } } };
    this.#send(fields, ([object]) => (this.#spelling = { given: color, stored: object?.components[holder]?.[colorField(holder)] }));
    this.#applyLocally(fields);
  }

  get #colored() {
    return (!this.#components.mesh && ["text", "light", "button", "bar", "image", "particles"].find((name) => this.#components[name])) || "material";
  }

  get visible() { return this.#drawn().every((name) => this.#components[name].enabled); }

  set visible(visible) {
    const enabled = this.#flag(visible, "visible");
    const changing = this.#drawn().filter((name) => this.#components[name].enabled !== enabled);
    if (changing.length) this.edit({ components: Object.fromEntries(changing.map((name) => [name, { enabled }])) });
  }

  #drawn() {
    const drawn = this.#found("visible") && ["mesh", "text", "light", "button", "bar", "image"].filter((name) => this.#components[name]);
    if (drawn.length && !this.#childCount) return drawn;
    const what = this.#childCount ? "has objects under it" : "has no mesh, text or light";
    throw new TypeError(`"${this.#name}" ${what}, so it has no \`visible\`. Use \`active\`, which hides all of it.`);
  }

  get tags() { return observed(this.#tags, () => this.#sendTags()); }
  set tags(tags) { this.edit({ tags: typeof tags === "string" ? [tags] : tags }); }

  /** `splice` and its like take several steps, and leave holes and twins between them. */
  #sendTags() {
    this.#send({ tags: [...new Set(this.#tags.filter((tag) => tag !== undefined))] });
  }

  get data() { return this.#componentsView().data; }
  get components() { return this.#found("components") && this.#componentsView(); }

  #componentsView() {
    const changed = ([name, field]) => {
      const component = this.#components[name];
      const fields = field === undefined ? (copied(component) ?? null) : { [field]: component[field] ?? null };
      if (field === undefined) this.#merge(name, fields);
      this.#noteBody();
      this.#send({ components: { [name]: fields } }, undefined, name !== "data" && fields ? name : undefined);
    };
    return observed(this.#components, changed, checkMissing);
  }

  /** A pose goes the way of every other write to it, or an earlier one would land later and win. */
  edit(given) {
    const { position, rotation, scale, velocity, ...others } = checkFields(given, 'edit({ color: "red" })');
    const pose = Object.entries({ position, rotation, scale }).filter(([, vector]) => vector != null);
    const fields = this.#vectors ? others : { ...others, ...Object.fromEntries(pose) };
    if (this.#vectors) for (const [member, vector] of pose) this[member] = vector;
    const answer = Object.keys(fields).length ? this.#send(fields) : NOTHING_TO_DO;
    this.#applyLocally(fields);
    if (velocity) this.velocity = velocity;
    return answer;
  }

  #applyLocally({ name = this.#name, layer = this.#layer, active = this.#active, tags, color, components }) {
    [this.#name, this.#layer, this.#active] = [name, layer, active];
    if (Array.isArray(tags)) this.#tags = assigned(this.#tags, tags);
    if (color) this.#merge("material", { color });
    for (const [key, fields] of Object.entries(components ?? {})) if (fields !== undefined) this.#merge(key, fields);
    this.#noteBody();
  }

  #send(fields, onAnswer, assignedComponent) {
    if (this.destroyed) throw new Error(`"${this.#name}" has been destroyed, so it cannot be changed. Test \`destroyed\` first.`);
    const request = { name: "scene_object_edit", arguments: { ...fields, action: "update", target: this.#id } };
    if (assignments.has(this.#id) && isPlain(fields.components)) {
      request.arguments.components = withAssignments(this.#id, fields.components, this.#components);
    }
    const judge = assignedComponent && noteAssignment(this.#id, assignedComponent, fields.components[assignedComponent]).judge();
    const described = ({ objects }) => void (this.#unansweredEdits--, onAnswer?.(objects), objects.forEach(Handle.describe));
    const answer = ask(request, described, () => this.#unansweredEdits--, judge);
    this.#unansweredEdits++;
    return answer;
  }

  setText(value) {
    if (value === undefined || Number.isNaN(value) || isPlain(value) && !Array.isArray(value)) {
      throw new TypeError(`The text of "${this.#name}" cannot be ${String(value)}. Give text or a number.`);
    }
    const text = String(value);
    const holder = this.#lettered;
    return text === this.#components[holder]?.text ? NOTHING_TO_DO : this.edit({ components: { [holder]: { text } } });
  }

  get #lettered() {
    return ["text", "button", "bar"].find((name) => this.#components[name]) ?? "text";
  }

  setData(values) {
    return this.edit({ components: { data: checkFields(values, "setData({ hp: 3 })") } });
  }

  play(clip, options) {
    return playClip(this, clip, options);
  }

  duplicate(fields = {}) {
    const { position, rotation, scale } = this.#vectors ?? {};
    const given = checkFields(fields, "duplicate({ position: [0, 1, 0] })");
    const pose = { position: given.on || given.beside ? undefined : position, rotation, scale: given.size ? undefined : scale };
    return one("scene_object_edit", { ...pose, ...given, action: "duplicate", target: this.#id });
  }

  /** The game takes the new object from under this one at once, so the particles outlive it. */
  burst(given = {}, more = {}) {
    if (this.destroyed) throw new Error(`"${this.#name}" has been destroyed. Call burst() first, and then destroy().`);
    const options = typeof given === "number" ? { ...more, count: given } : given;
    const { count, ...fields } = checkFields(options, 'burst(20), or burst({ count: 20, color: "gold" })');
    const particles = { ...(count !== undefined && { burst: count }), ...fields, oneOff: true };
    const edit = { action: "create", name: "Burst", parent: this.#id, components: { particles } };
    const { position, rotation } = this.#vectors ?? {};
    const hasMoved = unsentParts[this.#place] & (POSITION | ROTATION); // The world would hear only at the frame's end.
    const edits = hasMoved ? { edits: [{ action: "update", target: this.#id, position, rotation }, edit] } : edit;
    return ask({ name: "scene_object_edit", arguments: edits }, () => {});
  }

  destroy(delay) {
    if (delay > 0) throw new TypeError("destroy takes no delay. Use api.wait(seconds).then(() => handle.destroy()).");
    if (this.destroyed) return NOTHING_TO_DO;
    this.#destroyed = true;
    if (this.#vectors) flags[this.#place] |= DESTROYED;
    return ask({ name: "scene_object_edit", arguments: { action: "destroy", target: this.#id } }, () => {});
  }

  /** So that a handle can stand wherever a call wants a target or a parent. */
  toJSON() { return this.#id; }
}

const UNWRITABLE = byWord({
  destroyed: "Use destroy().",
  data: "Set its members, as in data.hp = 3, or use setData.",
  components: "Set its members, as in components.light.intensity = 2, or use edit.",
  path: "Set `name`, or use edit({ parent }).",
});
refuseWrites(Handle.prototype, "A handle's ", UNWRITABLE);
Object.setPrototypeOf(Handle.prototype, strictPrototype(missingMemberError));
