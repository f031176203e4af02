"""An `Arguments` model, `async def` and a nested call, which is all that the host needs to undo it."""

from typing import Literal, NamedTuple

from pydantic import Field

from pie_contracts import Arguments, Category, Risk
from pie_sdk import Call, tool


class Look(NamedTuple):
    primitive: str
    color: str
    scale: tuple[float, float, float]


LOOKS = {
    "goblin": Look("capsule", "olivedrab", (0.6, 0.6, 0.6)),
    "skeleton": Look("capsule", "ivory", (0.5, 0.9, 0.5)),
    "dragon": Look("cube", "firebrick", (3, 2, 6)),
}


class Spawn(Arguments):
    enemy_type: Literal["goblin", "skeleton", "dragon"] = Field(description="Which enemy.")
    x: float = Field(description="Its centre, in metres.")
    y: float = Field(description="The height of its centre, in metres.")
    z: float = Field(description="Its centre, in metres.")


@tool(risk=Risk.MEDIUM, category=Category.SCENE_OPERATION, enabled_by_default=False, undoable=True)
async def spawn_enemy(args: Spawn, call: Call) -> dict[str, str]:
    """Put one enemy in the scene, tagged `enemy`. Use it when the player asks for a fight."""
    made = await call.call(
        "scene_object_edit",
        {
            "action": "create",
            "name": args.enemy_type.title(),
            "position": [args.x, args.y, args.z],
            "tags": ["enemy"],
            **LOOKS[args.enemy_type]._asdict(),
        },
    )
    summary = f"Spawned a {args.enemy_type} at ({args.x:g}, {args.y:g}, {args.z:g})."
    return {"id": made["objects"][0]["id"], "summary": summary}
