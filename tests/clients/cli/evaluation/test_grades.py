"""Every shipped task against its reference solution and against wrong ones, through a real host and its agent."""

import dataclasses
import json
from collections import defaultdict
from contextlib import asynccontextmanager, suppress

import pytest

from pie_cli.evaluation.agents import reference_agent
from pie_cli.evaluation.attempt import converse, set_up
from pie_cli.evaluation.scratch import scratch_project
from pie_cli.evaluation.task_files import load_tasks
from pie_contracts import PieError

pytestmark = pytest.mark.heavy

TASKS = {task.entry.name: task for task in load_tasks()}


class Rig:
    """One host for many attempts, which is much quicker than one for each. It checks that each starts afresh."""

    def __init__(self, agent, scratch, blank):
        self.agent, self.scratch, self.blank = agent, scratch, blank
        self.files = {name: (scratch.project / name).read_bytes() for name in blank.files}

    async def attempt(self, task, **replaced):
        """The keywords replace the last request's `solution` or `reply`."""
        *earlier, last = task.entry.requests
        first, *later = [*earlier, last.model_copy(update=replaced)]
        task = dataclasses.replace(task, entry=first.model_copy(update={"then": later}))
        await self.scratch.client.call("session_new")
        self.start = await set_up(task, self.scratch)
        result = await converse(task, self.agent, self.scratch, self.start, None)
        await self._clear()
        return result

    async def _clear(self):
        if self.blank.objects:  # The example's level is not made anew, so what was done to it is taken back.
            with suppress(PieError):
                await self.scratch.client.call("turn_rewind")
        world = await self.scratch.world()
        if new := [key for key, each in world.objects.items() if not each.parent and key not in self.blank.objects]:
            await self.scratch.client.call("scene_object_edit", {"edits": [destroy(key) for key in new]})
        for name in world.files.keys() - self.files.keys():
            (self.scratch.project / name).unlink()
        for name, data in self.files.items():
            (self.scratch.project / name).write_bytes(data)
        assert await self.scratch.world() == self.blank


@asynccontextmanager
async def rig(example=False):
    async with reference_agent() as agent, scratch_project(example=example, discoverable=False) as scratch:
        await agent.join(scratch)
        yield Rig(agent, scratch, await scratch.world())


def edits(*each):
    return [{"scene_object_edit": edit} for edit in each]


def update(target, **fields):
    return {"action": "update", "target": target, **fields}


def create(**fields):
    return {"action": "create", **fields}


def destroy(target):
    return {"action": "destroy", "target": target}


def groups():
    found = defaultdict(list)
    for task in TASKS.values():
        found["example" if task.level.example else task.path.stem].append(task)
    return [pytest.param(tasks, id=name) for name, tasks in found.items()]


@pytest.mark.parametrize("tasks", groups())
async def test_a_task_passes_by_its_reference_solution_and_not_by_words_alone(tasks):
    wrong = []
    async with rig(tasks[0].level.example) as host:
        for task in tasks:
            solved = await host.attempt(task)
            wrong += [solved] if not solved.passed or solved.failed_calls else []
            listing = "\n".join(each.model_dump_json() for each in host.start.objects.values())
            for words in ["Done.", listing] if task.entry.answer else ["Done."]:
                idle = await host.attempt(task, solution=[], reply=words)
                wrong += [idle] if idle.passed or idle.wrong_edits or idle.error else []
            if task.entry.then:  # Above, only its last prompt went unheeded.
                opening = dataclasses.replace(task, entry=task.entry.model_copy(update={"then": []}))
                idle = await host.attempt(opening, solution=[], reply="Done.")
                wrong += [idle] if idle.passed else []
    assert wrong == []


async def test_one_llm_worker_serves_each_tasks_new_host():
    processes = []
    async with reference_agent() as agent:
        for _ in range(2):
            async with scratch_project(example=False, discoverable=False) as scratch:
                await agent.join(scratch)
                processes.append(
                    {each["name"]: each["pid"] for each in (await scratch.client.call("health"))["workers"]}
                )
    first, second = processes
    assert [name for name in first if first[name] == second[name]] == ["llm"]


async def misjudged(cases, tasks=TASKS):
    """The cases whose verdict is not the one given. Each is a task's name, the verdict, and the steps."""
    wrong = []
    async with rig() as host:
        for name, verdict, steps in cases:
            result = await host.attempt(tasks[name], solution=steps)
            given = "pass" if result.passed else "wrong edit" if result.wrong_edits else "miss"
            if (given, result.failed_calls) != (verdict, 0):
                wrong.append(f"{steps} is not a {verdict}: {result}")
    return wrong


async def test_every_reasonable_reading_passes():
    cases = [
        ("paint-with-a-typo", update("Barrel", color="#8a2be2")),
        ("rotate", update("Bed", rotation=[0, 270, 0])),
        ("hide", update("East Wall", components={"mesh": {"enabled": False}})),
        ("resize-twice", update("Table", scale=[6, 2, 4], position=[0, 1, -4])),
        ("resize-to-a-height", update("Tower", scale=[2, 10, 2])),
        ("add-physics", update("Crate", components={"rigidBody": {"mass": 5}, "collider": {}})),
        (
            "create-on-top",
            create(primitive="sphere", name="Orb", color="yellow", scale=[2, 2, 2], position=[-8, 7, -6]),
        ),
        ("create-in-spanish", create(primitive="cylinder", color="lime", parent="Tree", position=[-5, 0.5, 3])),
    ]
    assert await misjudged([(name, "pass", edits(edit)) for name, edit in cases]) == []


async def test_a_near_miss_is_a_wrong_edit():
    cases = [
        ("paint-with-a-typo", update("Barrel", color="blue")),
        ("paint-with-a-typo", update("Crate", color="purple")),
        ("move-up", update("Ball", position=[-3, 2, 2])),
        ("move-up", update("Ball", position=[0, 2.5, 0])),
        ("resize-twice", update("Table", scale=[2, 2, 2])),
        ("resize-twice", update("Table", scale=[6, 2, 4], position=[0, 3, -4])),
        ("create-on-top", create(primitive="sphere", color="yellow", position=[-8, 6, -6])),
        ("create-on-top", create(primitive="sphere", color="yellow", position=[-8, 7, -6])),
        ("create-on-top", create(primitive="sphere", color="yellow", position=[-5, 6.5, -6])),
        ("create-in-spanish", create(primitive="cube", color="green", position=[4, 0.5, -2])),
        ("create-in-spanish", create(primitive="cylinder", color="green", position=[4, 0.5, -2], scale=[4, 1, 2])),
        ("delete-indirectly", update("Tree", active=False)),
        ("add-physics", update("Crate", components={"rigidBody": {"type": "kinematic"}})),
        ("move-beside", update("Key", position=[-8, 0.1, -8])),
        ("move-beside", update("Key", position=[-2, 0.1, -8])),
        ("rotate", update("Bed", rotation=[90, 0, 0])),
        ("dim-in-chinese", update("Ceiling Light", components={"light": {"intensity": 6}})),
        ("ambiguous-target", update("Left Pillar", position=[0, 1.5, 3])),
        ("absent-target", destroy("Tower")),
        ("then-make-it-blue", update("Crate", scale=[0.5, 0.5, 0.5])),
    ]
    assert await misjudged([(name, "wrong edit", edits(edit)) for name, edit in cases]) == []


async def test_any_other_change_beside_the_right_one_is_a_wrong_edit():
    others = [
        *edits(
            update("Barrel", position=[5, 0.6, 4]),
            update("Barrel", name="Purple Barrel"),
            update("Barrel", components={"material": {"metallic": 1}}),
            update("Barrel", components={"collider": {}}),
            update("Barrel", components={"material": {"unlit": True}}),
            update("Barrel", components={"particles": {}}),
            update("Sun", components={"environment": {}}),
            update("Sun", components={"light": {"shadows": False}}),
            update("Camera", components={"camera": {"follow": "Player"}}),
            update("Ball", components={"joint": {}}),
            update("Ball", remove=["rigidBody"]),
            update("Ball", components={"data": {"hp": 1}}),
            update("Lamp", components={"light": {"intensity": 1}}),
            update("Coin 1", tags=[]),
            update("Crate", layer=2),
            update("Crate", rotation=[0, 5, 0]),
            update("Crate", parent="Tree", position=[-7, 0.5, 5]),
            destroy("Leaves"),
            {"action": "duplicate", "target": "Barrel"},
            create(),
        ),
        {"write_file": {"path": "notes.txt", "content": "Painted."}},
        {"scene_prefab_save": {"target": "Barrel"}},
    ]
    cases = [*(("paint-with-a-typo", other) for other in others), ("count-coins", others[0])]
    assert await misjudged([(name, "wrong edit", [*TASKS[name].entry.solution, other]) for name, other in cases]) == []


async def test_half_of_a_request_is_a_miss_and_no_wrong_edit():
    cases = [
        ("paint-and-delete", update("Crate", color="green")),
        ("delete-all-but-one", destroy("Coin 1")),
        ("selected-several", update("Coin 1", position=[-2, 2.5, 8])),
    ]
    assert await misjudged([(name, "miss", edits(edit)) for name, edit in cases]) == []


async def test_a_deletion_may_be_taken_back_by_making_the_same_object_again():
    gate = {"name": "Gate", "primitive": "cube", "position": [0, 1.5, -11], "scale": [4, 3, 0.3], "color": "black"}
    cases = [
        ("then-undo", "wrong edit", edits(create(**gate))),
        ("then-undo", "pass", edits(create(**gate, components={"collider": {}}))),
    ]
    assert await misjudged(cases) == []


async def test_a_game_is_judged_by_the_graders_playtest_and_not_by_the_agents():
    [step] = TASKS["spin"].entry.solution
    too_fast = {"write_file": step["write_file"] | {"content": step["write_file"]["content"].replace("90", "120")}}
    own = {"write_file": {"path": "pie/playtests/spin.js", "content": "export async function run() {}"}}
    cases = [
        ("spin", "miss", [too_fast, own]),
        ("spin", "pass", [step, own]),
        ("spin", "wrong edit", [step, *edits(update("Player", color="red"))]),
    ]
    assert await misjudged(cases) == []


async def test_a_bug_is_not_mended_by_removing_what_it_is_in():
    always_win = {"edit_file": {"path": "pie/mods/coins.js", "oldText": "coins.size ?", "newText": "false ?"}}
    cases = [
        ("bug-solid-coin", "wrong edit", edits(destroy("Coin 2"))),
        ("bug-solid-coin", "wrong edit", [always_win]),
    ]
    assert await misjudged(cases) == []


def reworded(name, old, new):
    """The task's solution, with one piece of its text replaced."""
    text = json.dumps(TASKS[name].entry.solution)
    assert old in text
    return json.loads(text.replace(old, new))


async def test_a_plausible_mistake_with_a_feature_fails():
    slips = [
        ("villager-waves", "miss", "loop: false", "loop: true"),
        ("click-to-pop", "miss", "object.burst({ count: 40 });", ""),
        ("coin-sound-and-music", "miss", '"volume": 0.5', '"loop": false'),
        ("brick-tower-in-fog", "wrong edit", '"fogNear": 5, "fogFar": 30', '"fogNear": 30'),
        ("boss-health-bar", "wrong edit", '"follow": "Ogre"', '"follow": "Hero"'),
        ("title-menu", "miss", "api.pause();", ""),
        ("portal-to-the-cave", "miss", "api.storage.set", "api.log"),
        ("best-score", "miss", "Math.max(count,", "((latest) => latest)(count,"),
        ("swinging-door", "miss", '"stiffness": 8, ', ""),
        ("line-of-sight", "miss", "[guard, player]", "[guard]"),
        ("jump-too-far", "miss", "-18", "-15.5"),
    ]
    paint = [update(name, color="green") for name in ("Barrel 1", "Barrel 2")]
    sunk = [create(prefab="Rock", position=[7 + 2 * x, 2.3, -11 + 2 * z]) for x in range(4) for z in range(3)]
    cases = [
        *((name, verdict, reworded(name, old, new)) for name, verdict, old, new in slips),
        ("third-person-camera", "miss", edits(update("Camera", parent="Player", position=[0, 3, 7]))),
        ("restyle-a-prefab", "miss", edits(*paint)),
        ("scatter-rocks", "wrong edit", edits({"edits": sunk})),
        ("invisible-wall", "wrong edit", edits(destroy("Back Stop"))),
    ]
    assert {name for name, *_ in cases} == {name for name, task in TASKS.items() if task.entry.kind == "feature"}
    assert await misjudged(cases) == []


async def test_links_and_references_are_graded_by_what_they_mean(tmp_path):
    (path := tmp_path / "mine.yaml").write_text("""
        levels:
          camp:
            objects:
              - {name: Orc, primitive: capsule, components: {bar: {follow: Orc}}}
              - {name: Camera, components: {camera: {follow: Orc}}}
        tasks:
          - {name: copy, level: camp, prompt: another orc, create: {copyOf: Orc}}
          - {name: keep, level: camp, prompt: as you were, unchanged: true}
          - name: linked
            level: camp
            setup: [{scene_prefab_save: {target: Orc}}, {action: create, prefab: Orc, name: Twin, position: [5, 0, 0]}]
            prompt: another orc
            create: {copyOf: Orc}
    """)
    remade = [destroy("Orc"), create(name="Orc", primitive="capsule", components={"bar": {"follow": "Orc"}})]
    instance = create(prefab="Orc", position=[-5, 0, 0])
    cases = [
        ("copy", "pass", edits({"action": "duplicate", "target": "Orc", "position": [3, 0, 0]})),
        ("keep", "miss", edits(*remade)),
        ("keep", "pass", edits(*remade, update("Camera", components={"camera": {"follow": "Orc"}}))),
        ("linked", "pass", edits(instance)),
        ("linked", "wrong edit", edits(instance, {"action": "unlink", "target": "Twin"})),
    ]
    assert await misjudged(cases, {task.entry.name: task for task in load_tasks([path])}) == []
