"""What an action's number means. A small model copies the number, but loses its unit, its sign and its axis."""

from pie_contracts import JsonObject
from pie_llm.compact_mode.scene.wording import Wording
from pie_llm.compact_mode.words import stem, stems_of

_SOMEWHAT = 1.5
_ABSOLUTE_FIELDS = ("metallic", "roughness", "restitution", "friction", "layer")
_SIZES = {"an? tiny": 0.25, "an? (small|little)": 0.5, "an? (big|large)": 2, "an? (huge|giant|enormous)": 4}
_METRES = r"m|met(er|re)s?|units?|cm|centimet(er|re)s?"


def completed(action: JsonObject, wording: Wording) -> JsonObject:
    """A request's only action, with what the model left out: coordinates, a size, a colour or a noun."""
    verb = next(iter(action))
    left_out = len(wording.triples) == 1 and wording.triples[0] not in action.values()
    if verb in ("create", "duplicate", "move") and left_out:
        action = action | {"to" if verb == "move" else "at": wording.triples[0]}
    if verb == "find" and (kind := wording.kind_asked_about) and stem(kind) not in stems_of(str(action[verb])):
        return {verb: f"{kind} {action[verb]}"}
    if verb == "create" and not wording.numbers and (size := next(filter(wording.has, _SIZES), None)):
        action = {**action, "size": _SIZES[size]} if not isinstance(action.get("size"), list) else action
    if verb == "create" and len(wording.colors) == 1 and wording.has(rf"an? (\w+ )?{wording.colors[0]}"):
        action = action | {"color": wording.colors[0]}
    return action


def leaves_a_clause_out(actions: list[JsonObject], wording: Wording) -> bool:
    """Whether a later clause has a colour or coordinates that none of the actions has."""
    if len(wording.clauses) <= len(actions) or any({"cannot", "nothing"} & {*action} for action in actions):
        return False
    last, values = Wording(wording.clauses[-1]), [value for action in actions for value in action.values()]
    colors = [color for color in last.colors if not last.has(f"the {color}|not|n't")]
    return bool(actions) and any(value not in values for value in (*colors, *last.triples))


def interpreted(action: JsonObject, wording: Wording) -> JsonObject:
    """The action as `Editor` takes it. `wording` is that of the part of the request that it is for."""
    verb, target = next(iter(action.items()))
    if verb == "scale" and "to" not in action:
        along = action.get("along") or next(iter(wording.dimensions), None)
        scaling = {verb: target, **_change(action.get("times"), wording, sized=bool(along))}
        return scaling | {"along": along} if along else scaling
    if verb == "set" and len(action) == 2:
        field, value = list(action.items())[1]
        if type(value) in (int, float) and field not in _ABSOLUTE_FIELDS and _is_relative(wording):
            return {"scale": target, "along": field, **_change(value, wording, sized=True)}
    if verb == "rotate" and ("degrees" in action or not isinstance(action.get("to", []), list)):
        axis = action.get("axis") or next((each for each in wording.dimensions if each in "xyz"), None)
        if action.get("to") == 0 and not axis:
            return {verb: target, "to": [0, 0, 0]}
        turned = {"degrees": -abs(action["degrees"])} if "degrees" in action and _is_clockwise(wording) else {}
        return action | turned | {"axis": axis or ("x" if wording.has("upside|tilt|tip|flip") else "y")}
    if verb in ("create", "duplicate") and action.get("count", 1) > 1:
        axes = ["y"] if wording.has(r"stack\w*|tower|pile|vertical\w*") else wording.dimensions
        return action | {"along": next((each for each in axes if each in "xyz"), "x")}
    return action


def _is_relative(wording: Wording) -> bool:
    return (
        wording.multiplies or not wording.numbers or (wording.has("by|more|less|extra") and not wording.has(r"to \d"))
    )


def _is_clockwise(wording: Wording) -> bool:
    return wording.has(r"(?<!counter[- ])(?<!anti[- ])clockwise|right")


def _change(number: float | None, wording: Wording, *, sized: bool) -> JsonObject:
    """One of `times`, `add`, `meters` (the value to reach) and `to` (the scale to have)."""
    sign = -1 if wording.lessens else 1
    if not wording.numbers:
        return {"times": max(number or _SOMEWHAT, 1 / (number or _SOMEWHAT), 1.1) ** sign}
    number = abs(wording.numbers[0] if number is None else number)
    to_a_value = wording.has(r"to [\d.]+ ?%?|to (one|two|three|four|five)")
    if wording.has(r"%|per ?cent"):
        return {"times": number / 100 if to_a_value or wording.has("% of") else 1 + sign * number / 100}
    if wording.multiplies:
        return {"times": 1 / number if sign < 0 and number > 1 else number}
    is_comparative = wording.has(r"by|more|less|extra|\w+er(?<!meter)(?<!tower)")
    if (wording.has(_METRES) or sized) and is_comparative and not to_a_value:
        return {"add": sign * number} if wording.has(rf"{_METRES}|increase|decrease|reduce") else {"times": number}
    if wording.has(_METRES) or (sized and not wording.has("scale")):
        return {"meters": number}
    return {"to": number} if to_a_value else {"times": 1 / number if sign < 0 and number > 1 else number}
