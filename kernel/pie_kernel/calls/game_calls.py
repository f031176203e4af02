"""The calls that a game's code makes about its own world. They stay in its process, under the same rules."""

from dataclasses import dataclass
from typing import NoReturn

from pie_contracts import Stamp
from pie_contracts.bus.games import CountCalls, FollowRights, Rights
from pie_contracts.bus.wire import OWNER
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.audit.recorder import Audit
from pie_kernel.calls.call import kernel_call, routed_call
from pie_kernel.calls.hooks import RequiredHooks
from pie_kernel.core.registry import Registry
from pie_sdk import Call, tool


@dataclass(eq=False)
class GameCalls:
    """Tells a game which of them need nothing of the path, and counts those for the audit log."""

    _registry: Registry
    _policy: Policy
    _required_hooks: RequiredHooks
    _audit: Audit

    @tool(kind="rpc", ns="host", read_only=True, summed=True, timeout=0)
    async def pie_game_rights(self, args: FollowRights, call: Call) -> NoReturn:
        """For a game's process: report which of these tools a stamp may call unasked, now and at each change."""
        told = None
        while True:
            hooks = self._registry.hooks.keys() & {"before", "after", "error"}
            hooked = bool(hooks or self._required_hooks.missing() or not self._registry.complete())
            now = [name for name in args.names if self._goes_through(name, args.stamp)], hooked
            if now != told:
                call.progress(data=Rights(names=(told := now)[0], hooked=hooked))
            await self._registry.changes.next()

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def pie_game_count(self, args: CountCalls, call: Call) -> None:
        """For a game's process: add the calls that did not leave it to the audit log's totals."""
        for name, total in args.calls.items():
            if entry := self._registry.entries.get(name):
                (counted := kernel_call(name, None, args.stamp)).caller = routed_call(call).caller
                self._audit.add_to_sum(counted, entry.capability, total)

    def _goes_through(self, name: str, stamp: Stamp) -> bool:
        """A role's calls always take the path, which also keeps their errors from telling too much."""
        if stamp.role != OWNER or not (entry := self._registry.entries.get(name)):
            return False
        capability = entry.capability
        asks = stamp.origin == "model" and capability.requires_confirmation
        refused = not capability.enabled or (self._policy.read_only and not capability.read_only)
        return self._policy.may_use(capability, stamp) and not (asks or refused)
