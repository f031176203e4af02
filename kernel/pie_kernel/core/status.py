"""The capabilities that describe the host. They run no worker's code, so they answer whatever is stuck."""

import os
from collections.abc import Callable
from typing import Any

from pie_contracts import Capability, ErrorCode, PieError, Stamp
from pie_contracts.errors import did_you_mean
from pie_contracts.frames import PLAY
from pie_contracts.host import GetManifest, Health, Manifest
from pie_contracts.wire import OWNER, Facts
from pie_kernel.core.bus import Bus
from pie_kernel.core.children import Children
from pie_kernel.core.registry import Registry
from pie_kernel.core.supervisor import Supervisor
from pie_sdk import Call, tool


class Status:
    def __init__(
        self,
        bus: Bus,
        registry: Registry,
        supervisor: Supervisor,
        children: Children,
        may_use: Callable[[Capability, Stamp], bool],
    ) -> None:
        self._may_use = may_use
        self._bus = bus
        self._registry = registry
        self._supervisor = supervisor
        self._children = children

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def health(self) -> Health:
        """Say whether every worker is serving."""
        return Health(
            ready=self._supervisor.ready,
            instance_id=self._supervisor.welcome.instance_id,
            project_path=self._supervisor.welcome.project_path,
            pid=os.getpid(),
            spare_ready=self._children.spare_ready,
            workers=self._supervisor.workers(),
            **self._facts(),
        )

    def _facts(self) -> dict[str, Any]:
        hellos = (connection.hello for connection in self._bus.connections.values())
        said = [dict(hello.facts) for hello in hellos if hello.facts and hello.serving]
        said.append(dict(Facts(play_mode_active=PLAY in self._registry.claims)))
        return {
            name: (any if isinstance(default, bool) else sum)(facts[name] for facts in said)
            for name, default in Facts()
        }

    @tool(kind="rpc", ns="host", read_only=True, summed=True)
    async def manifest(self, args: GetManifest, call: Call) -> Manifest:
        """List the capabilities of the kernel and of every worker, each with its description and schema."""
        await self._registry.changes.until(lambda: self._registry.complete(but_for=args.starting))
        stamp = args.usable_by if args.usable_by and call.stamp.role == OWNER else call.stamp
        capabilities = [each for each in self._registry.capabilities() if self._may_use(each, stamp)]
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
                hint = did_you_mean(args.namespace, namespaces) or f" There are: {', '.join(namespaces)}."
                raise PieError(ErrorCode.NOT_FOUND, f'There is no namespace "{args.namespace}".{hint}')
            capabilities = [capability for capability in capabilities if capability.ns == args.namespace]
        return Manifest(
            instance_id=self._supervisor.welcome.instance_id,
            namespaces=namespaces,
            capabilities=capabilities,
            engines=(self._registry.engines() or None) if stamp.role == OWNER else None,
        )
