"""Which engine has which world. A claim outlasts the engine's connection, and one on the level outlasts the kernel."""

from collections.abc import Callable
from pathlib import Path

import trio

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.bus.engines import ENGINES_CHANGED, Claim, EngineList, ReleaseEngine
from pie_contracts.bus.wire import AUTHORED
from pie_contracts.errors import did_you_mean
from pie_host_storage.state_file import StateFile, read_state, write_state
from pie_kernel.core.bus import Connection
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Provider, Registry, worker_name_taken
from pie_sdk import tool


class _File(StateFile):
    claims: dict[str, Claim] = {}


def _has_same_scene(owner: Provider, claim: Claim, connection: Connection) -> bool:
    """Saving under another name keeps the epoch. An engine that crashed comes back with the title that it had."""
    old = owner.claim
    return bool(old and (old.epoch == claim.epoch or (old.title == claim.title and owner.connection is not connection)))


class Claims:
    """Grants, stores and releases the engines' claims."""

    def __init__(self, path: Path, registry: Registry, events: EventLog, nursery: trio.Nursery) -> None:
        self.on_reopened: Callable[[str, Claim], None] = lambda _name, _claim: None
        """Called with an engine that has come back without its unsaved work, before it is given any call."""
        self._path = path
        self._registry = registry
        self._events = events
        self._nursery = nursery
        self._published = EngineList(engines=[])
        # An unreadable file is an error: without it, an engine's calls would reach the built-in scene.
        self._file = read_state(path, _File, "Delete it to give the level back to the built-in scene.")
        for name, claim in self._file.claims.items():
            registry.declare(owner := Provider(name, claim=claim, first_epoch=claim.epoch), [])
            self.on_lost(owner)

    def on_hello(self, connection: Connection) -> None:
        """For a peer that makes a claim, or that has one."""
        hello, registry = connection.hello, self._registry
        claim, owner = hello.claim, registry.owners.get(hello.name) or Provider(hello.name)
        holder = registry.claims.get(claim.world) if claim else None
        present = owner.connection and not owner.connection.lost and owner.connection is not connection
        if holder and holder.claim and (holder is not owner or present):
            advice = f"Detach it, or run `piehost engines release {holder.name}`."
            message = f'The world "{holder.claim.world}" is claimed by {holder.claim.title}. {advice}'
            raise PieError(ErrorCode.WORLD_CLAIMED, message)
        if present or owner.supervised or owner.tools:
            raise worker_name_taken(hello.name)
        registry.check(owner, hello.capabilities, guest=hello.guest)
        if claim and owner.claim and claim.epoch != owner.claim.epoch:
            self.on_reopened(owner.name, claim)
        self._store(owner.name, claim)
        if claim and not _has_same_scene(owner, claim, connection):
            owner.first_epoch = claim.epoch
        owner.claim, owner.connection, owner.failure = claim, connection, None
        registry.declare_hello(owner, hello)
        self._publish()

    def on_lost(self, owner: Provider) -> None:
        self._publish()
        self._nursery.start_soon(self._wait_for, owner, owner.connection)

    async def _wait_for(self, owner: Provider, lost: Connection | None) -> None:
        if claim := owner.claim:
            with trio.move_on_after(claim.patience_seconds):
                await self._registry.changes.until(lambda: owner.connection is not lost or not owner.claim)
                return
            if claim.world != AUTHORED:  # A running game's world ends with it.
                self._release(owner, f"{claim.title} has stopped, and its world has ended.")
                return
            advice = f"Open it again, or go back to the built-in scene with `piehost engines release {owner.name}`."
            owner.failure = f"{claim.title} has the scene, and is not attached. {advice}"
            self._registry.changes.announce()

    def _release(self, owner: Provider, why: str) -> None:
        self._store(owner.name, None)
        owner.claim, owner.failure = None, why
        self._registry.remove(owner)
        self._publish()

    def _store(self, name: str, claim: Claim | None) -> None:
        claims = {other: each for other, each in self._file.claims.items() if other != name}
        if claim and claim.world == AUTHORED:
            claims[name] = claim
        if claims != self._file.claims:
            changed = self._file.model_copy(update={"claims": claims})
            write_state(self._path, changed, indent=2)
            self._file = changed

    def _publish(self) -> None:
        if (engines := EngineList(engines=self._registry.engines())) != self._published:
            self._published = engines
            self._events.publish(Event(type=ENGINES_CHANGED, data=engines.wire()))

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def engine_list(self) -> EngineList:
        """List the engines that have claimed a world, and what each lacks."""
        return EngineList(engines=self._registry.engines())

    @tool(kind="rpc", ns="host")
    async def engine_release(self, args: ReleaseEngine) -> EngineList:
        """Take a world from an engine, and give it back to the built-in scene."""
        engines = {owner.name: owner for owner in self._registry.claims.values()}
        if not (owner := engines.get(args.name)):
            hint = did_you_mean(args.name, engines) or " See `piehost engines`."
            raise PieError(ErrorCode.NOT_FOUND, f'No engine named "{args.name}" has a claim.{hint}')
        self._release(owner, f'The user has released the engine "{owner.name}".')
        if owner.connection:
            owner.connection.refuse(PieError(ErrorCode.CLAIM_RELEASED, "The user has released this engine's claim."))
        return EngineList(engines=self._registry.engines())
