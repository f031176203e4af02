"""The capabilities that describe the host. They answer however stuck a worker is."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from pie_contracts import Capability, ErrorCode, PieError, Stamp
from pie_contracts.bus.wire import OWNER, PLAY, Facts
from pie_contracts.errors import did_you_mean, nearest_or_all
from pie_contracts.host.status import GetHealth, GetManifest, Health, Manifest
from pie_host_project.settings import HostSettings, check_installed, read_project_file
from pie_kernel.core.bus import Bus
from pie_kernel.core.children import WorkerProcesses
from pie_kernel.core.registry import Registry
from pie_kernel.core.supervisor import Supervisor
from pie_sdk import Call, tool


@dataclass
class Findings:
    """What the workers' checks found."""

    whole: bool
    """Each of them has answered."""
    problems: dict[str, list[str]] = field(default_factory=dict)
    """By worker."""


class StatusTools:
    """The capabilities `health` and `manifest`."""

    def __init__(
        self,
        bus: Bus,
        registry: Registry,
        supervisor: Supervisor,
        children: WorkerProcesses,
        may_use: Callable[[Capability, Stamp], bool],
        settings: HostSettings,
        check: Callable[[float], Awaitable[Findings]],
    ) -> None:
        self._settings = settings
        self._check = check
        self._may_use = may_use
        self._bus = bus
        self._registry = registry
        self._supervisor = supervisor
        self._children = children

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def health(self, args: GetHealth) -> Health:
        """Say whether every worker is serving, and what is broken in the project or the host."""
        findings = await self._check(args.check_seconds) if args.check_seconds else Findings(whole=False)
        workers = self._supervisor.workers()
        problems = self._settings_problems() if args.check_seconds else []
        problems += self._supervisor.problems()
        for worker in workers:
            worker.problems = list(dict.fromkeys([*worker.problems, *findings.problems.get(worker.name, ())]))
            problems += worker.problems
        return Health(
            ready=self._supervisor.ready,
            ok=False if problems else findings.whole or None,
            checked=findings.whole,
            problems=list(dict.fromkeys(problems)),
            instance_id=self._supervisor.welcome.instance_id,
            project_path=self._supervisor.welcome.project_path,
            pid=os.getpid(),
            spare_ready=self._children.spare_ready,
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

    @tool(kind="rpc", ns="host", read_only=True, summed=True, for_roles=True)
    async def manifest(self, args: GetManifest, call: Call) -> Manifest:
        """List the capabilities of the kernel and of every worker, each with its description and schema."""
        await self._registry.changes.until(lambda: self._registry.complete(but_for=args.starting))
        stamp = args.usable_by if args.usable_by and call.stamp.role == OWNER else call.stamp
        listed = (each for each in self._registry.capabilities() if each.hook != "check")  # `health` stands for those.
        capabilities = [each for each in listed if self._may_use(each, stamp)]
        namespaces = sorted({capability.ns for capability in capabilities})
        if args.name is not None:
            names = [capability.name for capability in capabilities]
            if (
                stamp.role != OWNER or args.usable_by
            ) and args.name not in names:  # The registry's own error would name others.
                message = f'You have no capability "{args.name[:64]}".{did_you_mean(args.name, names)}'
                raise PieError(ErrorCode.UNKNOWN_CAPABILITY, message)
            capabilities = [(await self._registry.find(args.name)).capability]
        elif args.namespace is not None:
            if args.namespace not in namespaces:
                raise PieError(
                    ErrorCode.NOT_FOUND,
                    f'There is no namespace "{args.namespace}".{nearest_or_all(args.namespace, namespaces)}',
                )
            capabilities = [capability for capability in capabilities if capability.ns == args.namespace]
        return Manifest(
            instance_id=self._supervisor.welcome.instance_id,
            namespaces=namespaces,
            capabilities=capabilities,
            engines=(self._registry.engines() or None) if stamp.role == OWNER else None,
        )
