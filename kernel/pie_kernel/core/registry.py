"""The merged manifest: which owner provides each capability, and whether it can take a call now."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import jsonschema_rs

from pie_contracts import Capability, ErrorCode, Event, PieError
from pie_contracts.errors import did_you_mean
from pie_kernel.core.bus import Connection
from pie_kernel.core.events import EventLog
from pie_sdk.tasks import Changes
from pie_sdk.tools import Tool, by_name

KERNEL = "kernel"


@dataclass
class Owner:
    """A name behind which processes come and go."""

    name: str
    supervised: bool = False
    tools: dict[str, Tool] = field(default_factory=dict)
    """The kernel's own, which run in its process."""
    connection: Connection | None = None
    draining: bool = False
    failure: str | None = None
    """Why no process is expected soon. Calls fail with it instead of waiting."""
    declared: bool = False

    @property
    def serving(self) -> bool:
        return bool(self.connection and not self.connection.lost and self.connection.hello.serving)


@dataclass(frozen=True)
class Entry:
    capability: Capability
    validator: jsonschema_rs.Validator
    owner: Owner


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise ValueError(f"a schema may not refer to {uri}")


class Registry:
    def __init__(self, events: EventLog) -> None:
        self.owners = {KERNEL: Owner(KERNEL)}
        self.entries: dict[str, Entry] = {}
        self.changes = Changes()
        """Announced whenever an owner's capabilities or its state change."""
        self._events = events

    def capabilities(self) -> list[Capability]:
        return [self.entries[name].capability for name in sorted(self.entries)]

    def compile(self, owner: Owner, capabilities: Sequence[Capability]) -> dict[str, Entry]:
        """The entries that these would make. Raises if any is unfit, and changes nothing either way."""
        entries: dict[str, Entry] = {}
        for capability in capabilities:
            name = capability.name
            if (taken := entries.get(name) or self.entries.get(name)) and (name in entries or taken.owner is not owner):
                raise PieError(
                    ErrorCode.NAME_TAKEN,
                    f'"{owner.name}" cannot provide {name}: "{taken.owner.name}" already does. Rename one of them.',
                )
            try:
                if capability.input_schema.get("type") != "object":
                    raise ValueError('its "type" must be "object"')
                validator = jsonschema_rs.validator_for(capability.input_schema, retriever=_refuse_to_fetch)
            except (ValueError, jsonschema_rs.ReferencingError) as error:
                cause = str(error).partition("\n")[0]
                raise PieError(
                    ErrorCode.INVALID_CAPABILITY, f"The inputSchema of {name} is unusable: {cause}."
                ) from None
            stamped = capability.model_copy(update={"owner": owner.name, "ns": capability.ns or owner.name})
            entries[name] = Entry(stamped, validator, owner)
        return entries

    def declare(self, owner: Owner, capabilities: Sequence[Capability]) -> None:
        """Replace all that this owner provides."""
        others = {name: entry for name, entry in self.entries.items() if entry.owner is not owner}
        before = self.capabilities()
        self.entries = others | self.compile(owner, capabilities)
        self.owners[owner.name] = owner
        owner.declared = True
        if self.capabilities() != before:
            self._events.publish(Event(type="manifest_changed", data={"owner": owner.name}))
        self.changes.announce()

    def remove(self, owner: Owner) -> None:
        self.declare(owner, [])
        del self.owners[owner.name]

    def provide(self, tools: Iterable[Tool]) -> None:
        kernel = self.owners[KERNEL]
        kernel.tools = by_name(tools)
        self.declare(kernel, [declared.capability for declared in kernel.tools.values()])

    def complete(self) -> bool:
        """False while a worker has yet to say, for the first time, what it provides."""
        return all(owner.declared or owner.failure for owner in self.owners.values())

    async def find(self, name: str) -> Entry:
        while not (entry := self.entries.get(name)):
            if self.complete():
                hint = did_you_mean(name, self.entries) or " See `piehost manifest`."
                down = "".join(f"\n{owner.failure}" for owner in self.owners.values() if owner.failure)
                raise PieError(ErrorCode.UNKNOWN_CAPABILITY, f'There is no capability "{name}".{hint}{down}')
            await self.changes.next()
        return entry
