"""What is broken in the project or the host. It is answered however stuck a worker is."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import trio
from pydantic import ValidationError

from pie_contracts import Facts, PieError, Stamp
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.bus.wire import PLAY
from pie_contracts.errors import explain
from pie_contracts.host.status import GetHealth, Health
from pie_host_project.settings import HostSettings, check_installed, read_project_file
from pie_kernel.calls.call import kernel_call
from pie_kernel.calls.path import CallPath
from pie_kernel.core.bus import Bus
from pie_kernel.core.registry import Registry
from pie_kernel.core.supervisor import Supervisor
from pie_sdk import tool


@dataclass
class _Hook:
    turn: trio.Lock = field(default_factory=trio.Lock)
    next_answer: trio.Event | None = None
    """Of a call that has not begun, and so will see what its askers saw."""
    problems: list[str] = field(default_factory=list)


@dataclass(eq=False)
class HealthTools:
    """The capability `health`. It runs the workers' `check` hooks, each one call at a time."""

    _settings: HostSettings
    _bus: Bus
    _registry: Registry
    _supervisor: Supervisor
    _path: CallPath
    _nursery: trio.Nursery
    _hooks: defaultdict[str, _Hook] = field(default_factory=lambda: defaultdict(_Hook))

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def health(self, args: GetHealth) -> Health:
        """Say whether every worker is serving, and what is broken in the project or the host."""
        checked = bool(args.check_seconds) and await self._run_checks(args.check_seconds)
        checks = self._registry.hooks.get("check", []) if args.check_seconds else []
        workers = self._supervisor.workers()
        problems = self._settings_problems() if args.check_seconds else []
        problems += self._supervisor.problems()
        for worker in workers:
            own = (self._hooks[name] for name in checks if self._registry.entries[name].owner.name == worker.name)
            worker.problems = list(dict.fromkeys(chain(worker.problems, *(hook.problems for hook in own))))
            problems += worker.problems
        return Health(
            ready=self._supervisor.ready,
            ok=False if problems else checked or None,
            checked=checked,
            problems=list(dict.fromkeys(problems)),
            instance_id=self._supervisor.welcome.instance_id,
            project_path=self._supervisor.welcome.project_path,
            pid=os.getpid(),
            spare_ready=self._supervisor.children.spare_ready,
            workers=workers,
            **self._facts(),
        )

    def _settings_problems(self) -> list[str]:
        """What would keep the next host from starting."""
        try:
            for name in read_project_file(self._settings.project).workers:
                check_installed(name)
        except PieError as error:
            return [error.message if "pie.toml" in error.message else f"pie.toml: {error.message}"]
        return []

    def _facts(self) -> dict[str, Any]:
        hellos = (connection.hello for connection in self._bus.connections.values())
        said = [dict(hello.facts) for hello in hellos if hello.facts and hello.serving]
        said.append(dict(Facts(play_mode_active=PLAY in self._registry.claims)))
        return {
            name: (any if isinstance(default, bool) else sum)(facts[name] for facts in said)
            for name, default in Facts()
        }

    async def _run_checks(self, seconds: float) -> bool:
        """Whether each answered in time. For one that did not, its last answer stands."""
        registry = self._registry
        with trio.move_on_after(seconds) as patience:
            await registry.changes.until(registry.complete)
            owners = {name: registry.entries[name].owner for name in registry.checks()}
            for answer in [self._ask(name) for name, owner in owners.items() if not owner.failure]:
                await answer.wait()
        return not patience.cancelled_caught

    def _ask(self, name: str) -> trio.Event:
        hook = self._hooks[name]
        if hook.next_answer is None:
            hook.next_answer = trio.Event()
            self._nursery.start_soon(self._call, name, hook, hook.next_answer)
        return hook.next_answer

    async def _call(self, name: str, hook: _Hook, answered: trio.Event) -> None:
        async with hook.turn:
            hook.next_answer = None
            try:
                answer = await self._path.run(kernel_call(name, {}, Stamp()))
                hook.problems = CheckAnswer.model_validate(answer or {}).problems
            except PieError as error:
                hook.problems = [f"The check {name} failed. {error.message}"]
            except ValidationError as error:
                hook.problems = [f"The answer of the check {name} is unusable: {explain(error)}"]
        answered.set()
