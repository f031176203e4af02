// Assignments to one component are judged by where they end, so `bar.value = 3; bar.max = 3` may come in that order.
// Each is still an edit, in its place among the mod's calls. But it carries those before it, and answers for them.

/** Those of this step, by the id of their object and then by component. */
const assignments = new Map();

class Assignments {
  fields = new Set();
  edits = 0;
  errors = [];

  /** Counts an edit, and gives what its failure comes to: nothing if a later one answers for it. */
  judge() {
    const number = ++this.edits;
    return (error) => {
      this.errors.push(error);
      return number < this.edits ? null : this.errors.find(({ message }) => message === error.message); // It has the line at fault.
    };
  }
}

function noteAssignment(id, component, fields) {
  if (!assignments.has(id)) assignments.set(id, new Map());
  const own = assignments.get(id);
  if (!own.has(component)) own.set(component, new Assignments());
  for (const field of Object.keys(fields)) own.get(component).fields.add(field);
  return own.get(component);
}

/** An edit's components, with the fields that were assigned before it, as they are `now`. */
function withAssignments(id, components, now) {
  const whole = { ...components };
  for (const [name, earlier] of assignments.get(id)) {
    if (whole[name] === undefined) continue;
    earlier.edits++;
    if (whole[name] === null) assignments.get(id).delete(name);
    else if (isPlain(whole[name])) {
      whole[name] = { ...Object.fromEntries([...earlier.fields].map((field) => [field, now[name]?.[field] ?? null])), ...whole[name] };
    }
  }
  return whole;
}
