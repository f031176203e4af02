"""Score local/tiny by the scene that each prompt leaves behind, in a real host.

    python benchmarks/tiny_model.py [--development]

A language model wrote the prompts. Tune the verbs on the development set only. The model is downloaded into
`~/.pie`, or `$PIE_HOME`, if it is not there.
"""

import argparse
import statistics
from dataclasses import asdict, dataclass, replace

import trio

from pie_contracts.chat import Turn
from pie_contracts.scene import ObjectInfo, Page
from pie_sdk.home import pie_home
from pie_sdk.testing import Host, run_host

MODEL = "local/tiny"
RED, GREEN, BLUE, YELLOW, ORANGE = "#ff0000", "#008000", "#0000ff", "#ffff00", "#ffa500"
PURPLE, BLACK, WHITE = "#800080", "#000000", "#ffffff"

Position = tuple[float, float, float]


@dataclass(frozen=True)
class Thing:
    primitive: str | None
    position: Position
    color: str | None


START = {
    "Cube": Thing("cube", (0, 1, 0), RED),
    "Crate": Thing("cube", (2, 0, 0), None),
    "Sphere": Thing("sphere", (0, 0, 5), BLUE),
    "Old Pillar": Thing("cylinder", (-4, 0, 1), WHITE),
    "Player": Thing("capsule", (1, 1, 1), None),
}


@dataclass(frozen=True)
class Case:
    """With nothing but a prompt, the scene must stay as it is."""

    prompt: str
    creates: Thing | None = None
    named: str | None = None
    moves: tuple[str, Position] | None = None
    paints: tuple[str, str] | None = None
    deletes: str | None = None

    def holds(self, scene: dict[str, Thing]) -> bool:
        expected = {name: thing for name, thing in START.items() if name != self.deletes}
        if self.creates:
            expected[self.named or next(iter(scene.keys() - START.keys()), "")] = self.creates
        if self.moves:
            expected[self.moves[0]] = replace(START[self.moves[0]], position=self.moves[1])
        if self.paints:
            expected[self.paints[0]] = replace(START[self.paints[0]], color=self.paints[1])
        return scene == expected


DEVELOPMENT = [
    Case("Create a red cube at (0,1,0)", creates=Thing("cube", (0, 1, 0), RED)),
    Case("add a blue ball at 1.5, 0, -3", creates=Thing("sphere", (1.5, 0, -3), BLUE)),
    Case("Make a yellow cube", creates=Thing("cube", (0, 0, 0), YELLOW)),
    Case("make me a purple sphere", creates=Thing("sphere", (0, 0, 0), PURPLE)),
    Case("Put a sphere at [2, 2, 2]", creates=Thing("sphere", (2, 2, 2), None)),
    Case("Place a green cube at x=3 y=0 z=1", creates=Thing("cube", (3, 0, 1), GREEN)),
    Case("Spawn a black plane named Floor", creates=Thing("plane", (0, 0, 0), BLACK), named="Floor"),
    Case("I need an orange cylinder at (5, 0, 5)", creates=Thing("cylinder", (5, 0, 5), ORANGE)),
    Case("Move the cube to (3, 0, 2)", moves=("Cube", (3, 0, 2))),
    Case("Put the sphere at 0 4 0", moves=("Sphere", (0, 4, 0))),
    Case("Set the position of Player to (-1, 0, 9)", moves=("Player", (-1, 0, 9))),
    Case("move the old pillar from (-4,0,1) to (6,0,6)", moves=("Old Pillar", (6, 0, 6))),
    Case("Please shift the red cube over to 8, 1, 0", moves=("Cube", (8, 1, 0))),
    Case("Make the cube blue", paints=("Cube", BLUE)),
    Case("Make Sphere green", paints=("Sphere", GREEN)),
    Case("Paint the crate purple", paints=("Crate", PURPLE)),
    Case("Turn the red cube yellow", paints=("Cube", YELLOW)),
    Case("Change the colour of the sphere from blue to orange", paints=("Sphere", ORANGE)),
    Case("The player should be black", paints=("Player", BLACK)),
    Case("Delete the crate", deletes="Crate"),
    Case("Could you remove Old Pillar from the scene?", deletes="Old Pillar"),
    Case("get rid of the sphere", deletes="Sphere"),
    Case("Hi there!"),
    Case("What colour is the cube?"),
    Case("Don't delete the crate"),
    Case("Delete everything except the player"),
    Case("Remove the colour from the cube"),
    Case("Delete Cube 3"),
    Case("Delete the dragon"),
    Case("Rotate the crate to (0, 90, 0)"),
    Case("Move the crate by (1, 0, 0)"),
    Case("Make the cube fly"),
]

HELD_OUT = [
    Case("Can you drop a purple capsule in at (-2, 1, 4)?", creates=Thing("capsule", (-2, 1, 4), PURPLE)),
    Case(
        "new white box called Pedestal, position 0 0.5 -6", creates=Thing("cube", (0, 0.5, -6), WHITE), named="Pedestal"
    ),
    Case("Let's have a green cylinder at (7, 0, 7)", creates=Thing("cylinder", (7, 0, 7), GREEN)),
    Case("Teleport the player to 10, 0, -10", moves=("Player", (10, 0, -10))),
    Case("The crate belongs at (4, 0, 4)", moves=("Crate", (4, 0, 4))),
    Case("Drag that blue sphere up to (0, 3, 5), please", moves=("Sphere", (0, 3, 5))),
    Case("Recolour Old Pillar in orange", paints=("Old Pillar", ORANGE)),
    Case("I'd like the sphere to be yellow instead of blue", paints=("Sphere", YELLOW)),
    Case("Destroy the Player object.", deletes="Player"),
    Case("Remove the red cube", deletes="Cube"),
]


async def read_scene(host: Host) -> dict[str, Thing]:
    scene = {}
    for found in Page.model_validate(await host.call("scene_query", {"limit": 100})).results:
        info = ObjectInfo.model_validate(await host.call("scene_object_inspect", {"target": found.id}))
        mesh, material = info.components.mesh, info.components.material
        scene[info.name] = Thing(mesh.primitive if mesh else None, info.position, material.color if material else None)
    return scene


async def reset(host: Host) -> None:
    destroy = [{"action": "destroy", "target": name} for name in await read_scene(host)]
    create = [{"action": "create", "name": name, **asdict(thing)} for name, thing in START.items()]
    await host.call("scene_object_edit", {"edits": [*destroy, *create]})
    await host.call("session_new")


async def score(cases: list[Case]) -> None:
    right, seconds = 0, []
    async with run_host(workers=["llm", "scene"], home=pie_home()) as host:
        await host.call("model_download", {"model": MODEL})
        for case in cases:
            await reset(host)
            began = trio.current_time()
            request = {"text": case.prompt, "model": MODEL, "wait": True}
            turn = Turn.model_validate(await host.call("chat_send", request))
            seconds.append(trio.current_time() - began)
            scene = await read_scene(host)
            passed = turn.outcome == "completed" and case.holds(scene)
            verdict = "right" if passed else "NO CHANGE" if scene == START else "WRONG"
            right += passed
            print(f"{verdict:9}  {case.prompt}\n{'':9}  {turn.text or turn.error or '':.70}")
    print(f"\n{right} of {len(cases)} right. The median turn took {statistics.median(seconds):.1f} s.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--development", action="store_true", help="Run the prompts that the verbs were tuned on.")
    trio.run(score, DEVELOPMENT if parser.parse_args().development else HELD_OUT)
