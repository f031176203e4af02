"""The tasks that ship, and what a user's own file may and may not say."""

import json
from collections import Counter
from typing import get_args

import pytest

from pie_cli.evaluation.command import eval_command
from pie_cli.evaluation.run import choose
from pie_cli.evaluation.task_files import load_tasks
from pie_cli.evaluation.task_format import Kind, Part
from pie_contracts import PieError

SHIPPED = load_tasks()
TASK = "tasks:\n  - name: mine\n    level: yard\n    prompt: delete the crate\n"


def test_at_least_ninety_tasks_ship_and_a_third_of_each_kind_but_feature_is_held_out():
    counts = Counter((task.entry.kind, task.part) for task in SHIPPED)
    assert len(SHIPPED) >= 90
    for kind in set(get_args(Kind)) - {"feature"}:
        assert counts[kind, "development"] == 2 * counts[kind, "held-out"] > 0


def test_a_held_out_task_is_in_a_file_that_says_so_and_its_name_tells_nothing():
    for task in SHIPPED:
        assert ("held-out" in task.path.name) == (task.part == "held-out")
        if task.part == "held-out":
            assert task.entry.name.rstrip("0123456789") == f"held-out-{task.entry.kind}-"


def test_the_command_offers_every_kind_and_part():
    choices = {option.name: tuple(getattr(option.type, "choices", ())) for option in eval_command.params}
    assert (choices["kinds"], choices["parts"]) == (get_args(Kind), get_args(Part))


def test_filters_keep_only_the_tasks_that_pass_them_all():
    chosen = choose(SHIPPED, ["development"], ["question"], ["count-c*", "where-is", "rename"])
    assert [task.entry.name for task in chosen] == ["count-coins", "where-is"]


def test_a_name_that_no_task_has_is_an_error_with_a_hint():
    with pytest.raises(PieError, match=r"where-iz.*where-is"):
        choose(SHIPPED, [], [], ["where-iz"])


@pytest.mark.parametrize(
    "data",
    [
        (TASK + "    delete: Crate  # A comment.\n").encode(),
        (TASK + "    delete: [Crate]\n").replace("\n", "\r\n").encode("utf-8-sig"),
        (TASK + "    delete: Crate\n").encode("utf-16"),
        json.dumps(
            {"tasks": [{"name": "mine", "level": "yard", "prompt": "delete the crate", "delete": "Crate"}]}
        ).encode(),
    ],
    ids=["plain", "windows", "utf-16", "json"],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, data):
    (path := tmp_path / "mine.yaml").write_bytes(data)
    [task] = load_tasks([path])
    assert (task.entry.prompt, task.entry.delete, task.part) == ("delete the crate", ["Crate"], "development")
    assert any(each["name"] == "Crate" for each in task.level.objects)


def test_an_edits_on_is_not_read_as_true(tmp_path):
    step = "    solution: {action: update, target: Crate, on: Table}\n"
    (path := tmp_path / "mine.yaml").write_text(TASK + "    change: {Crate: {onTopOf: Table}}\n" + step)
    [task] = load_tasks([path])
    assert task.entry.solution == [{"scene_object_edit": {"action": "update", "target": "Crate", "on": "Table"}}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "must have the key `tasks`"),
        ("tasks: []", "has no `tasks`"),
        ("version: 2\n" + TASK, "format version 2"),
        (TASK, "line 2.*say what is right"),
        (TASK + "    delet: Crate\n", 'no key "delet".*delete'),
        (TASK + "\tdelete: Crate\n", "line 5.*Indent with spaces"),
        (TASK + "    delete: Crate\n    delete: Ball\n", 'line 6: "delete" is given twice'),
        (TASK + "    delete:\n", "`delete` has no value"),
        (TASK + "    delete: Crate\n    unchanged: true\n", "does not go with a change"),
        (TASK.replace("the crate", "crate #2") + "    delete: Crate\n", "line 4.*would be a comment"),
        (TASK + "    change:\n      Crate:\n        color: #ff0000\n", "line 7.*#"),
        (TASK + "    change: {Crate: {colour: red}}\n", 'line 5.*no field "colour".*color'),
        (TASK + "    change: {Crate: {color: reddish}}\n", "not a colour"),
        (TASK + "    change: {Sun: {environment.skyColor: dusk}}\n", "not a colour"),
        (TASK + "    change: {Crate: {position: [1, 2]}}\n", r"takes \[x, y, z\]"),
        (TASK + "    change: {Crate: {position: [1, two, 3]}}\n", "not a number"),
        (TASK + "    change: {Crate: {position: [1, .nan, 3]}}\n", "not a number"),
        (TASK + "    change: {Lamp: {light: {intensity: 3}}}\n", "write `light.FIELD`"),
        (TASK + "    change: {Lamp: {light.intensity: bright}}\n", "light.intensity"),
        (TASK + "    change: {Lamp: {light.type: spotlight}}\n", "'spot'"),
        (TASK + "    change: {Crate: {}}\n", "name a field"),
        (TASK + "    answer: {says: '('}\n", "not a regular expression"),
        (TASK + "    answer: {within: 1}\n", "give `number`"),
        (TASK + "    decline: true\n    files: {../outside.txt: x}\n", "from the project's folder"),
        (TASK + "    decline: true\n    files: {/outside.txt: x}\n", "from the project's folder"),
        (TASK + "    decline: true\n    files: {pie.toml: x}\n", "pie.toml"),
        (TASK + "    decline: true\n    setup: {bash: {command: ls}}\n", "`setup` cannot call bash"),
        (TASK + "    decline: true\n    solution: {target: Crate}\n", "a step is an edit"),
        (TASK.replace("yard", "yarn") + "    decline: true\n", 'no level "yarn".*yard'),
        (TASK + "    decline: true\n" + TASK[7:] + "    decline: true\n", "an earlier task has that name"),
    ],
)
def test_a_mistake_in_a_file_is_refused_with_its_place_and_cause(tmp_path, text, message):
    (path := tmp_path / "mine.yaml").write_text(text)
    with pytest.raises(PieError, match=message) as caught:
        load_tasks([path])
    assert str(path) in caught.value.message
