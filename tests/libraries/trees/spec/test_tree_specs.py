import json
import re
from pathlib import Path

import pytest

from libraries.trees.engine.tree_driver import Driver, act, group, over, when
from pie_contracts import PieError
from pie_host_trees.spec import NODE_TYPES, read_entries, read_spec, typed_entries

A = act("A")


def faults(read, raw):
    with pytest.raises(PieError) as refusal:
        read(raw)
    found = {fault["path"]: fault["message"] for fault in refusal.value.details["faults"]}
    assert all(f"{path}: {message}" in refusal.value.message for path, message in found.items())
    return found


def nested(depth, wrap, inner):
    for _ in range(depth):
        inner = wrap(inner)
    return inner


def test_a_spec_in_pies_form_runs():
    low = {"type": "int", "intValue": 30, "stringValue": "", "boolValue": False, "numberValue": 0, "jsonValue": ""}
    heal = {"type": "action", "id": "h", "action": "heal", "argsJson": '{"by": 5}', "minIntervalSeconds": 0.5}
    hurt = over("condition", heal, key="hp", op="is_smaller", value=low, valueKey="", stopsOnChange="immediate_restart")
    idle = over("repeat", group("parallel", {"type": "succeed"}, {"type": "wait", "seconds": 1}), intervalSeconds=1)
    entries = [{"key": "hp", "type": "float", "numberValue": 99.5}]
    run = Driver(group("selector", hurt, idle, {"type": "fail"}, name="medic"), read_entries(entries))
    run.update(hp=29.5)
    assert (run.log(), run.open["heal"].arguments) == ("+heal", {"by": 5})


@pytest.mark.parametrize(
    ("test", "holds"),
    [
        ({"key": "no"}, True),
        ({"key": "missing"}, False),
        ({"key": "missing", "op": "is_not_set"}, True),
        ({"key": "missing", "op": "!=", "value": 1}, True),
        ({"key": "missing", "op": "<", "value": 1}, False),
        ({"key": "missing", "valueKey": "missing"}, False),
        ({"op": "always_true"}, True),
        ({"key": "one", "value": 1.0}, True),
        ({"key": "one", "value": True}, False),
        ({"key": "no", "value": False}, True),
        ({"key": "no", "value": {"type": "bool"}}, True),
        ({"key": "no", "op": "<", "value": 1}, False),
        ({"key": "one", "value": ""}, False),
        ({"key": "one", "op": ">=", "valueKey": "half"}, True),
        ({"key": "one", "op": "is_greater", "value": 1}, False),
        ({"key": "one", "op": "<=", "value": 1}, True),
        ({"key": "place", "value": {"x": [1]}}, True),
        ({"key": "place", "value": {"x": [True]}}, False),
        ({"all": [{"key": "one"}, {"any": [{"key": "missing"}, {"key": "half"}]}]}, True),
        ({"all": [{"key": "one"}, {"key": "missing"}]}, False),
    ],
)
def test_comparisons(test, holds):
    assert (
        Driver({"type": "condition", **test}, {"one": 1, "half": 0.5, "no": False, "place": {"x": [1]}}).result is holds
    )


def test_every_fault_is_given_with_its_path_and_the_nearest_word():
    root = group(
        "sequnce",
        over("condition", A, key="k", op="is_greter", stopsOnChange="imediate_restart"),
        {"type": "wait", "secnds": 1},
        group("parallel", over("inverter", when("k", "both", A)), successPolicy="al"),
        {"type": "condition", "any": [{"key": "k", "value": {"type": "flot", "numberValue": 1}}]},
        act("A", args={"to": {"$ky": "goal"}}),
    )
    assert {path: re.split(r"(?<=\.) ", message)[-1] for path, message in faults(read_spec, root).items()} == {
        "root.type": f'Did you mean "sequence"? Use one of: {", ".join(NODE_TYPES)}.',
        "root.children[0].op": 'Did you mean "is_greater"?',
        "root.children[0].stopsOnChange": 'Did you mean "immediate_restart"?',
        "root.children[1].secnds": 'Did you mean "seconds"?',
        "root.children[2].successPolicy": 'Did you mean "all"?',
        "root.children[2].children[0].child.stopsOnChange": "Use none, self or immediate_restart.",
        "root.children[3].any[0].value.type": 'Did you mean "float"?',
        "root.children[4].args": 'Did you mean "$key"?',
    }


@pytest.mark.parametrize(
    ("root", "said"),
    [
        ([], "A node is an object"),
        ({}, 'needs a "type"'),
        ({"type": ["wait"]}, "Unknown node type"),
        ({"type": "reactive_sequence"}, "Use one of: "),
        (group("selector"), "at least one node"),
        ({"type": "inverter"}, "needs one node"),
        (over("wait", A, seconds=1), 'Unknown field "child"'),
        ({"type": "action"}, 'needs "action"'),
        (act("A", argsJson="{"), "not JSON"),
        (act("A", argsJson="[" * 5000 + "]" * 5000), "nested more than 16"),
        (act("A", args={"a": 1}, argsJson='{"a": 1}'), "not both"),
        (act("A", args={"a": {"$key": "k", "b": 1}}), "no other field"),
        (act("A", args={"a": float("inf")}), "finite"),
        (act("A", argsJson='{"a": "\\ud800"}'), "valid Unicode"),
        (act("A", minIntervalSeconds=-1), "greater than or equal to 0"),
        (when("k", "lower_priority", A), "needs a selector, sequence or parallel above"),
        (when("k", "self", None), "guards a branch"),
        ({"type": "condition"}, 'needs "key"'),
        ({"type": "condition", "key": "k", "op": ">"}, 'needs "value"'),
        ({"type": "condition", "key": "k", "op": ">", "value": "5"}, "compares numbers"),
        ({"type": "condition", "key": "k", "action": "A"}, "either keys or"),
        ({"type": "condition", "key": "k", "intervalSeconds": 1}, "watched, not polled"),
        ({"type": "condition", "key": "k", "all": [{"key": "k"}]}, "Give one of"),
        ({"type": "condition", **nested(5000, lambda test: {"all": [test]}, {"key": "k"})}, "nested more than 16"),
        (nested(5000, lambda node: over("inverter", node), A), "at most 32 nodes deep"),
        (group("sequence", *[A] * 5000), "at most 500 nodes"),
        (group("sequence", *[act("A", args={"a": "x" * 60_000})] * 9), "at most 262,144"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_spec_has_one_clear_fault(root, said):
    [message] = faults(read_spec, root).values()
    assert said in message


def test_a_spec_lists_the_actions_that_it_names():
    root = over("observer", over("service", act("A", args={"a": {"$key": "k"}}), action="S"), onEnd={"action": "E"})
    assert [(use.path, use.action, use.arguments) for use in read_spec(root).actions] == [
        ("root.onEnd", "E", {}),
        ("root.child", "S", {}),
        ("root.child.child", "A", None),
    ]


def test_typed_and_plain_entries_read_alike():
    values = {"s": "", "b": False, "i": 3, "f": 0.5, "j": {"type": "int"}, "gone": None}
    typed = typed_entries(values)
    plain = [{"key": key, "value": value} for key, value in values.items()]
    assert typed[4] == {"key": "j", "type": "json", "jsonValue": '{"type": "int"}'}
    assert read_entries(typed) == read_entries(plain) == read_entries(values) == values


def test_no_entry_is_silently_misread():
    entries = [
        {"key": "a", "type": "int", "numberValue": 3},
        {"key": "b", "type": "int", "value": "three"},
        {"key": "c", "type": "json", "jsonValue": "{"},
        {"type": "bool"},
        {"key": "e", "value": nested(5000, lambda item: [item], 1)},
        {"key": "f", "type": "int", "intValue": 6, "value": 5},
    ]
    assert faults(read_entries, {"": 1}) == {"entries": "A key cannot be empty."}
    paths = ["entries[0]", "entries[1]", "entries[2].jsonValue", "entries[3].key", "entries[4]", "entries[5]"]
    assert list(faults(read_entries, entries)) == paths


def test_the_manual_names_every_node_and_field_and_its_example_is_right():
    manual = (Path(__file__).parents[4] / "docs/reference/tree-specs.md").read_text()
    fields = {field.alias for model in NODE_TYPES.values() for field in model.model_fields.values()}
    assert [word for word in [*NODE_TYPES, *fields] if f"`{word}`" not in manual] == []
    assert read_spec(json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])).actions
