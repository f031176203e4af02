"""The calls layer, put together."""

import contextlib
from pathlib import Path

import trio

from pie_host_project.settings import HostSettings
from pie_kernel.calls.access.confirmation import Confirmer
from pie_kernel.calls.access.policy import Policy
from pie_kernel.calls.access.presence import Presence
from pie_kernel.calls.access.sites import Sites
from pie_kernel.calls.access.tokens import TokenTools
from pie_kernel.calls.audit.recorder import Audit
from pie_kernel.calls.catalog import ToolCatalog
from pie_kernel.calls.game_calls import GameCalls
from pie_kernel.calls.health import HealthTools
from pie_kernel.calls.hooks import RequiredHooks
from pie_kernel.calls.path import CallPath
from pie_kernel.calls.undo.call_undo import CallUndo
from pie_kernel.calls.undo.history import History
from pie_kernel.calls.undo.rewind import Rewinder
from pie_kernel.calls.unsynced import UNSYNCED
from pie_kernel.core.bus import Bus
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Registry
from pie_kernel.core.supervisor import Supervisor
from pie_sdk import tools_of

_SYNC_SECONDS = 1


class CallsLayer:
    """The path, with its policy, history and audit log, and the capabilities that they provide."""

    def __init__(
        self,
        settings: HostSettings,
        state: Path,
        bus: Bus,
        policy: Policy,
        registry: Registry,
        events: EventLog,
        supervisor: Supervisor,
        files: contextlib.ExitStack,
        work: trio.Nursery,
    ) -> None:
        """`files` closes what it opens, after `work` has ended."""
        self.presence = Presence(events)
        self.history = files.enter_context(contextlib.closing(History(state / "changes.jsonl")))
        self.audit = files.enter_context(contextlib.closing(Audit(state, bus.address.token, lambda: settings.project)))
        self.sites = Sites(self.audit.secrets)
        self._required_hooks = RequiredHooks(state / "guards.json", registry)
        confirmer = Confirmer(settings.confirm, self.presence, policy, registry, self.sites)
        self.path = CallPath(registry, policy, confirmer, self.history, self.audit, self._required_hooks)
        self.rewinder = Rewinder(state, self.history, self.path, registry, events, work)
        files.callback(self.rewinder.close)
        catalog = ToolCatalog(registry, policy, self.path, events, settings, state, supervisor.welcome.instance_id)
        health = HealthTools(settings, bus, registry, supervisor, self.path, work)
        undo = CallUndo(self.history, self.rewinder, self.path)
        games = GameCalls(registry, policy, self._required_hooks, self.audit)
        policy.on_narrowed = registry.changes.announce
        self.tools = tools_of(
            games, self.presence, confirmer, self.audit, catalog, health, undo, TokenTools(bus, events)
        )

    def start(self, plumbing: trio.Nursery) -> None:
        plumbing.start_soon(UNSYNCED.keep_synced, _SYNC_SECONDS)
        plumbing.start_soon(self.audit.run)
        plumbing.start_soon(self._required_hooks.remember)
