"""Python functions as the actions of behavior trees."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass
from typing import Any, overload

import trio

from pie_contracts import JsonObject, PieError
from pie_contracts.bus.codec import pack
from pie_contracts.bus.schema import schema_of
from pie_contracts.workers.trees import ActionInfo, ActionResult
from pie_sdk.bus.action_lease import Start, serve_in_tasks
from pie_sdk.bus.delegation import Delegate
from pie_sdk.client import Client, peer_of
from pie_sdk.signature import Function, Signature

log = logging.getLogger(__name__)


class ActionRun:
    """One run of an action. A parameter with this annotation is given it."""

    __slots__ = ("_client", "_event", "_id", "_updates", "stamp", "tree_id", "world")

    def __init__(self, client: Client, start: Start) -> None:
        self.tree_id = start.tree_id
        self.world = start.stamp.world
        self.stamp = start.stamp
        self._client = client
        self._id = start.id
        self._updates: JsonObject | None = None
        self._event: tuple[str | None, object] = (None, None)

    def set(self, key: str, value: object) -> None:
        """Write to the tree's blackboard when the action ends. None removes the key."""
        self._updates = {**(self._updates or {}), key: value}

    def emit(self, event_type: str, data: object = None) -> None:
        """Give the tree's status its `lastEventType` and `lastEventJson`."""
        self._event = (event_type, data)

    async def call(self, name: str, arguments: object = None) -> Any:
        """Call a capability in the tree's world, with no more rights than the tree's creator has."""
        delegate = Delegate(peer_of(self._client), self.stamp)
        try:
            return await delegate.call(name, arguments, frame=True)
        finally:
            self.stamp = delegate.stamp

    def _returned(self, value: object) -> ActionResult | None:
        if value is None and not (self._updates or self._event[0]):
            return None
        pack([value, self._updates, self._event])  # What cannot be sent must fail this action, not its whole batch.
        return ActionResult(
            id=self._id,
            status="failure" if value is False else "success",
            result=value,
            blackboard_updates=self._updates,
            event_type=self._event[0],
            event=self._event[1],
        )


@dataclass(frozen=True)
class ActionFunction:
    """What `@action` makes of a function."""

    info: ActionInfo
    _function: Function
    _signature: Signature
    _is_async: bool
    _takes_arguments: bool

    async def _perform(self, arguments: JsonObject, run: ActionRun) -> ActionResult | None:
        try:
            values = self._signature.fill(self.info.name, arguments) if arguments or self._takes_arguments else {}
            if self._signature.call:
                values[self._signature.call] = run
            return run._returned(await self._function(**values) if self._is_async else self._function(**values))
        except PieError as error:
            reason = error.message
        except Exception as error:
            log.exception("The action %s failed", self.info.name)
            reason = f"{type(error).__name__}: {error}"
        return ActionResult.defect(run._id, reason.encode(errors="replace").decode())


@overload
def action(function: Function, /) -> ActionFunction: ...
@overload
def action(*, name: str | None = ..., long: bool = ...) -> Callable[[Function], ActionFunction]: ...
def action(
    function: Function | None = None, /, *, name: str | None = None, long: bool = False
) -> ActionFunction | Callable[[Function], ActionFunction]:
    """Make an action of a function. Its name, docstring and schema come from the function, as a tool's do.

    It fails by returning False, and anything else is its result. Raising fails it, and any playtest too, as does a
    status such as "failure" that its node does not store.
    Its frame waits for it, and a plain `def` runs on the event loop, unless it is `long`: that is an `async def` in a
    task, which its tree cancels.
    """

    def declare(function: Function) -> ActionFunction:
        if not inspect.isroutine(function):
            raise TypeError(f'@action goes on a function, not on {function!r}. Options go by name: @action(name="x").')
        is_async = inspect.iscoroutinefunction(function)
        if long and not is_async:
            raise TypeError(f"The long action {function.__name__} must be an `async def`, so that it can be cancelled.")
        signature = Signature.of(function, has_schema=False, call=_run_parameter(function))
        assert signature.model
        info = ActionInfo(
            name=name or function.__name__,
            description=inspect.cleandoc(function.__doc__ or ""),
            input_schema=schema_of(signature.model),
            long=long,
        )
        return ActionFunction(
            info, function, signature, is_async, bool(signature.whole or signature.model.model_fields)
        )

    return declare if function is None else declare(function)


def _run_parameter(function: Function) -> str | None:
    for name, parameter in inspect.signature(function).parameters.items():
        hint = parameter.annotation
        if hint is ActionRun or (isinstance(hint, str) and hint.rpartition(".")[2] == "ActionRun"):
            return name
    return None


async def serve_actions(
    client: Client,
    actions: Iterable[ActionFunction],
    *,
    world: str | None = None,
    tree_id: str | None = None,
    task_status: trio.TaskStatus[None] = trio.TASK_STATUS_IGNORED,
) -> None:
    """Run these for every tree, or for one world or tree, until cancelled. `nursery.start` returns once registered."""
    by_name = {each.info.name: each for each in actions}

    def run(start: Start) -> Awaitable[ActionResult | None]:
        return by_name[start.action]._perform(start.arguments, ActionRun(client, start))

    offered = [each.info for each in by_name.values()]
    await serve_in_tasks(client, offered, run, task_status.started, world=world, tree_id=tree_id)
