"""Pie's references to objects, and looking them up."""

from typing import Self

from pydantic import Field

from pie_contracts import Model
from pie_contracts.world.scene import Inspected, ObjectInfo, ObjectRef
from pie_gateway.unity.alias import invalid
from pie_gateway.unity.identity import MODE
from pie_gateway.unity.space import ParentSpace
from pie_sdk import Call


class Target(Model):
    """A ref from an earlier result will do."""

    id: str = Field(default="", description="If it is given, `path` is not used.")
    path: str = Field(default="", description="Names joined by /, from the top of the scene.")

    @property
    def address(self) -> str:
        """A stale id does not fall back on the path, which may be another object's by now."""
        return self.id or (self.path and f"/{self.path.removeprefix('/')}")


class Ref(Model):
    """An object, as Pie's results refer to it."""

    scope: str = "scene_object"
    mode: str = MODE
    id: str
    path: str
    name: str
    type: str = "UnityEngine.GameObject"
    scene: str
    parent_path: str

    @classmethod
    def of(cls, item: ObjectRef, world: str) -> Self:
        return cls(id=item.id, path=item.path, name=item.name, scene=world, parent_path=item.path.rpartition("/")[0])


async def find(call: Call, address: str) -> Inspected:
    return Inspected.model_validate(await call.call("scene_object_inspect", {"target": address}))


async def find_target(call: Call, target: Target | None) -> Inspected:
    if not (target and target.address):
        raise invalid("Give a `target` with an `id` or a `path`, such as a result of unity_scene_query.")
    return await find(call, target.address)


async def space_under(call: Call, parent: str | None) -> ParentSpace:
    ancestors: list[ObjectInfo] = []
    while parent:
        ancestors.append(await find(call, parent))
        parent = ancestors[-1].parent
    return ParentSpace(ancestors[::-1])
