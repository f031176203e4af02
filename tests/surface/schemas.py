"""JSON Schemas as a surface: what a caller may send, and what it may count on getting."""

from surface.pin import ANY, CONSTRAINTS, REQUIRED, trait


def takes(name, schema):
    return dict(_walk(name, [schema], schema, _accepts))


def gives(name, schema):
    return dict(_walk(name, [schema], schema, _promises))


def _walk(name, schemas, root, describe, required=False, within=frozenset()):
    """The forms of a union are merged, so that a new form is an addition."""
    entered = set(within)
    forms = [form for schema in schemas for form in _forms(schema, root, within, entered)]
    yield name, describe(forms, required)
    objects = [form for form in forms if form.get("type") == "object"]
    children = {}
    for form in forms:
        for key, child in form.get("properties", {}).items():
            children.setdefault(key, []).append(child)
        if form.get("type") == "array":
            children.setdefault("[]", []).extend(form.get("prefixItems") or [form.get("items", {})])
        for child in (form.get("additionalProperties"), *form.get("patternProperties", {}).values()):
            if isinstance(child, dict):
                children.setdefault("*", []).append(child)
    for key, each in children.items():
        needed = bool(objects) and all(key in form.get("required", ()) for form in objects)
        yield from _walk(f"{name} {key}", each, root, describe, needed, frozenset(entered))


def _forms(schema, root, within, entered):
    schema = {} if schema is True else schema
    outer = {key: value for key, value in schema.items() if key not in ("$ref", "anyOf", "oneOf")}
    if reference := schema.get("$ref"):
        entered.add(reference)
        target = {"type": "object"} if reference in within else root["$defs"][reference.rpartition("/")[2]]
        yield from _forms(target | outer, root, within, entered)
    elif branches := schema.get("anyOf") or schema.get("oneOf"):
        for branch in branches:
            yield from _forms(outer | branch, root, within, entered)
    elif isinstance(schema.get("type"), list):
        yield from (schema | {"type": each} for each in schema["type"])
    else:
        yield schema


def _values(form):
    return {trait("is", value) for value in ([form["const"]] if "const" in form else form.get("enum", ()))}


def _accepts(forms, required):
    traits = {REQUIRED} if required else set()
    for form in forms:
        traits |= _values(form) or {form.get("type", ANY)}
        # A number's default is tuning. That of a word or a switch is meaning.
        if isinstance(default := form.get("default"), bool | str) and default != "":
            traits.add(trait("default", default))
    for key, kind in CONSTRAINTS.items():
        limits = [form.get(key) for form in forms if str(form.get("type")).replace("integer", "number") == kind]
        if limits and all(limit is not None and not isinstance(limit, dict) for limit in limits):
            loosest = min(limits) if "min" in key.lower() else max(limits)
            traits |= set() if (key, loosest) == ("additionalProperties", True) else {trait(key, loosest)}
    return traits


def _promises(forms, required):
    """A field that is None is left out, so one that cannot be is always there."""
    types = {form.get("type", ANY) for form in forms}
    traits = {f"as {'|'.join(sorted(types - {'null'}))}"} - {f"as {ANY}"}
    traits |= {"always"} if required and not types & {"null", ANY} else set()
    return traits.union(*({value.replace("is=", "may be ", 1) for value in _values(form)} for form in forms))


def schema_of_output(adapter, **options):
    """A field with a default is sent too, which pydantic's `required` leaves out."""
    schema = adapter.json_schema(**options)
    for model in (schema, *schema.get("$defs", {}).values()):
        model["required"] = list(model.get("properties", ()))
    return schema
