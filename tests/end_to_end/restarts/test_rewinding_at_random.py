"""Random edits to the scene and to files, in two sessions at once and among kills, are rewound to the exact state."""

import contextlib
import json
import random
from collections import Counter

import psutil
import pytest
import trio

from pie_sdk.testing import ScriptedModel
from rig import tidy_host
from workers.scene.gltf_fixtures import puppet

MUST_OCCUR = {"reparent", "subtree delete", "import", "export", "binary file", "interleaved sessions", "kill in a turn"}


async def state_of(host, folder):
    """All that one session owns: the objects that carry its name, and the files in its folder or made from them."""
    found = (await host.call("scene_query", {"name": f"{folder}-*", "limit": 500}))["results"]
    objects, waiting = {}, [each["id"] for each in found]
    while waiting:
        if (key := waiting.pop()) not in objects:
            objects[key] = await host.call("scene_object_inspect", {"target": key})
            waiting += [child["id"] for child in objects[key]["children"]]
    return objects, tree_of(host.project / folder)


def tree_of(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


class Author:
    """Makes up the calls of one session's turns. It looks only at the state before each turn, so some calls fail."""

    def __init__(self, folder, chance):
        self.folder, self.chance, self.made = folder, chance, 0

    def name(self):
        self.made += 1
        return f"{self.folder}-{self.made}"

    def calls(self, objects, files):
        chance, folder = self.chance, self.folder
        some = sorted(objects, key=lambda key: (objects[key]["path"], objects[key]["position"]))
        parents = [key for key in some if objects[key]["children"]]
        paths = sorted(path for path, data in files.items() if data is not False and not path.endswith(".gltf"))
        binary = [path for path in paths if b"\0" in files[path]]

        def edit(**arguments):
            return "scene_object_edit", arguments

        def family():
            top, middle = self.name(), self.name()
            edits = [{"name": top}, {"name": middle, "parent": top}, {"name": self.name(), "parent": middle}]
            return edit(edits=[each | {"action": "create", "primitive": "cube"} for each in edits])

        def write(path):
            return "write_file", {"path": f"{folder}/{path}", "content": f"line\r\n{chance.random()} 中文\n"}

        kinds = {
            "create": family,
            "new file": lambda: write(f"d{chance.randrange(3)}/e/{self.name()}.txt"),
            "import": lambda: ("scene_import", {"path": f"{folder}/m{chance.randrange(2)}.gltf", "name": self.name()}),
            "export": lambda: ("scene_export", {"path": f"{folder}/out/{self.name()}.glb"}),
            "overwrite": lambda: write(chance.choice([path for path in paths if not path.endswith(".glb")])),
            "edit": lambda: ("edit_file", {"path": f"{folder}/notes.txt", "oldText": "line", "newText": "line+"}),
        }
        if blobs := [path for path in binary if path.endswith(".bin")]:
            kinds["binary file"] = lambda: write(chance.choice(blobs))
        if some:
            kinds["move"] = lambda: edit(action="update", target=chance.choice(some), position=[chance.random(), 1, 2])
            kinds["paint"] = lambda: edit(action="update", target=chance.choice(some), color="red", tags=["x"])
            kinds["copy"] = lambda: edit(action="duplicate", target=chance.choice(some), name=self.name())
            kinds["reparent"] = lambda: edit(action="update", target=chance.choice(some), parent=chance.choice(some))
        if parents:
            kinds["subtree delete"] = lambda: edit(action="destroy", target=chance.choice(parents))
        return [(kind, *kinds[kind]()) for kind in chance.sample(sorted(kinds), 6)]


@pytest.mark.heavy
@pytest.mark.parametrize("seed", [1, 2, 3])
async def test_rewinding_every_turn_finds_each_earlier_state(tmp_path, seed):
    chance, occurred, project = random.Random(seed), Counter(), tmp_path / "project"
    for number, folder in enumerate("ab"):
        (project / folder).mkdir(parents=True)
        (project / folder / "notes.txt").write_bytes(b"\xef\xbb\xbfline\r\n\xff")
        for n in range(2):
            (project / folder / f"m{n}.gltf").write_text(json.dumps(puppet(red=10 * number + n)))
            (project / folder / f"blob{n}.bin").write_bytes(b"\0" + chance.randbytes(3000))

    async def kill(name):
        pid = await host.pid(name)
        with contextlib.suppress(psutil.NoSuchProcess):
            psutil.Process(pid).kill()
        await host.replaced(pid)

    async def kill_in_the_turn(events, name, after):
        async for event in events:
            if event.type == "tool_start" and event.data["name"] != "read_file" and (after := after - 1) < 0:
                occurred["kill in a turn"] += 1
                return await kill(name)
        return None

    with ScriptedModel([]) as model:
        async with tidy_host(project, workers=["scene", "files", "llm"], model=model, spare=True) as host:
            sessions = {folder: (await host.call("session_new"))["sessionId"] for folder in "ab"}
            authors = {folder: Author(folder, chance) for folder in "ab"}
            earlier = {folder: [] for folder in "ab"}
            number = 0
            while number < 8 or MUST_OCCUR - set(occurred):
                assert number < 40, occurred
                folder, turn, number = chance.choice("ab"), f"turn-{number}", number + 1
                before = await state_of(host, folder)
                calls = authors[folder].calls(*before)
                asked = [{"name": name, "arguments": arguments} for _, name, arguments in calls]
                paths = [f"{folder}/notes.txt", *(given["path"] for _, name, given in calls if name == "write_file")]
                reads = [{"name": "read_file", "arguments": {"path": path}} for path in paths]
                model.play([{"tool_calls": reads}, {"tool_calls": asked}, {"text": "Done."}])
                async with trio.open_nursery() as nursery:
                    if number % 4 == 2:
                        victim = chance.choice(["scene", "files"])
                        nursery.start_soon(kill_in_the_turn, await host.client.events(), victim, chance.randrange(6))
                    request = {"text": "Go", "sessionId": sessions[folder], "clientTurnId": turn, "wait": True}
                    assert (await host.call("chat_send", request))["outcome"] == "completed"
                messages = (await host.call("chat_get_messages", {"sessionId": sessions[folder]}))["messages"]
                landed = [not message["isError"] for message in messages[-len(calls) - 1 : -1]]
                occurred.update(kind for (kind, *_), ok in zip(calls, landed, strict=True) if ok)
                other = earlier["b" if folder == "a" else "a"]
                if earlier[folder] and other and earlier[folder][-1][0] < other[-1][0]:
                    occurred["interleaved sessions"] += 1
                assert await state_of(host, folder) != before or not any(landed)
                earlier[folder].append((number, turn, before))

            await host.kill("kernel")
            while waiting := [folder for folder in "ab" if earlier[folder]]:
                folder = chance.choice(waiting)
                other = "b" if folder == "a" else "a"
                untouched, (number, turn, before) = await state_of(host, other), earlier[folder].pop()
                async with trio.open_nursery() as nursery:
                    if number % 4 == 3:
                        nursery.start_soon(kill, chance.choice(["scene", "files"]))
                    await host.call("turn_rewind", {"clientTurnId": turn})
                assert await state_of(host, folder) == before
                assert await state_of(host, other) == untouched
            assert (await host.call("scene_query"))["total"] == 0
    assert not list(project.glob("pie/assets/*"))
