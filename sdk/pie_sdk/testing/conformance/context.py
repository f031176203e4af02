"""What a check is given: a group of its own in the scene, and calls about the world under test."""

import secrets
from collections.abc import Awaitable, Callable
from typing import Any, Literal, TypedDict, Unpack

from pie_contracts import ErrorCode, JsonObject
from pie_contracts.bus.engines import BUILT_IN, EngineInfo
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.host.undo import Diff
from pie_contracts.world.scene import Edited, Inspected, Page
from pie_sdk.bus.peer import OnProgress
from pie_sdk.client import Client, peer_of
from pie_sdk.testing.conformance.assertions import LackingError, M, expect, expect_error, parsed
from pie_sdk.testing.conformance.report import SentCall
from pie_sdk.testing.conformance.space import Point, Pose, placed

Check = Callable[["CheckContext"], Awaitable[None]]

ROOT = Pose(position=(0, 1000, 0))
"""Clear of the user's own objects, and near enough for 32-bit floats to hold a millimetre."""
_CALLER = "conformance"
"""So that a `call_undo` with no id, by whoever ran the suite, does not bring the suite's objects back."""


class _Header(TypedDict, total=False):
    call_id: str
    replay: Literal["again", "recall"]
    on_progress: OnProgress


class CheckContext:
    """The world under test, who provides it, and calls about it. It records them, for the report of a failure."""

    def __init__(self, client: Client, world: str, engine: EngineInfo | None) -> None:
        self.client, self.world, self.engine = client, world, engine
        self.lacks = engine.lacks if engine else []
        self.named_world = AUTHORED if world == BUILT_IN else world
        """The world as results name it."""
        self.suffix = secrets.token_hex(4)
        """It ends the name of every object that the suite names, and of no other."""
        self.sent: list[SentCall] = []
        self.last_call_id = ""
        self.root = self.name("PieCheck")
        self.group = f"{self.root}/{self.name('Group')}"
        """The path of the object under which a check works."""

    def name(self, word: str) -> str:
        return f"{word}-{self.suffix}"

    def path(self, *words: str) -> str:
        return "/".join([self.group, *map(self.name, words)])

    def world_point(self, point: Point, *ancestors: Pose) -> list[float]:
        return placed(point, [ROOT, *ancestors])

    def has(self, feature: str) -> bool:
        return feature not in self.lacks

    def needs(self, *features: str) -> None:
        if missing := [feature for feature in features if not self.has(feature)]:
            raise LackingError(f"It lacks {', '.join(missing)}.")

    async def needs_to_set(self, feature: str, **fields: object) -> None:
        """As `needs`, but a provider that lacks the feature must also refuse these fields, and not ignore them."""
        if not self.has(feature):
            await expect_error(self.create("Refused", **fields), ErrorCode.UNSUPPORTED)
        self.needs(feature)

    async def call_host(self, name: str, arguments: JsonObject, **header: Unpack[_Header]) -> Any:
        self.sent.append(SentCall(name=name, arguments=arguments, replay=header.get("replay")))
        reply = await peer_of(self.client).exchange(name, arguments, caller=_CALLER, **header)
        self.last_call_id = reply.call_id
        return reply.unwrap()

    async def call(self, name: str, kind: type[M], arguments: JsonObject, **header: Unpack[_Header]) -> M:
        """A call about the world under test, whose result must fit `kind`."""
        answer = await self.call_host(name, {"world": self.world} | arguments, **header)
        result = parsed(kind, answer)
        if "world" in kind.model_fields:
            expect("the result's `world`", answer.get("world"), self.named_world)
        return result

    def creation(self, word: str, **fields: object) -> JsonObject:
        return {"action": "create", "name": self.name(word), "parent": self.group} | fields

    async def edit(self, **arguments: object) -> Edited:
        return await self.call("scene_object_edit", Edited, arguments)

    async def batch(self, *edits: JsonObject) -> Edited:
        return await self.edit(edits=list(edits))

    async def create(self, word: str, **fields: object) -> str:
        """The new object's id."""
        made = await self.edit(**self.creation(word, **fields))
        expect("the number of `objects`", len(made.objects), 1)
        return made.objects[0].id

    async def update(self, target: str, **fields: object) -> Edited:
        return await self.edit(action="update", target=target, **fields)

    async def destroy(self, target: str) -> Edited:
        return await self.edit(action="destroy", target=target)

    async def inspect(self, target: str) -> Inspected:
        return await self.call("scene_object_inspect", Inspected, {"target": target})

    async def query(self, **filters: object) -> Page:
        return await self.call("scene_query", Page, filters)

    async def undo(self, call_id: str) -> Diff:
        return parsed(Diff, await self.call_host("call_undo", {"callId": call_id}))

    async def snapshot(self) -> JsonObject:
        """Every object of the suite's, by id. Its calls are left out of `sent`, where they would crowd out the rest."""
        sent = len(self.sent)
        found = [await self.inspect(each.id) for each in (await self.query(name=self.name("*"), limit=500)).results]
        del self.sent[sent:]
        return {each.id: each.model_dump(exclude={"summary", "notices", "children", "bounds"}) for each in found}

    async def expect_scene(self, when: str, wanted: JsonObject) -> None:
        found = await self.snapshot()
        paths = [sorted(each["path"] for each in scene.values()) for scene in (found, wanted)]
        expect(f"the objects {when}", *paths)
        expect(f"the ids {when}", sorted(found), sorted(wanted))
        for key, fields in wanted.items():
            for field, value in fields.items():
                expect(f"`{field}` of {fields['name']} {when}", found[key][field], value)
