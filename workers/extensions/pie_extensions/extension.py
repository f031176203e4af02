"""One version of an extension, as the capabilities that the host is given."""

import logging
import re
from typing import Any

import trio

from pie_contracts import Capability, JsonObject, PieError, Stamp
from pie_contracts.bus.capability import Hook
from pie_contracts.bus.codec import fingerprint
from pie_contracts.bus.hooks import HookedCall
from pie_contracts.workers.extensions import ExtensionInfo
from pie_contracts.workers.trees import ANSWER_SECONDS, ActionInfo, ActionResult
from pie_extensions.jobs import JobKind
from pie_extensions.runtime import WORKER, ExtensionRuntime, Launcher
from pie_extensions.versions import ExtensionVersion
from pie_host_javascript.actions import actions_by_tree, sendable
from pie_host_javascript.steps import read_sent
from pie_sdk import Call, Tool, tool
from pie_sdk.bus.action_lease import Start, serve_in_tasks

log = logging.getLogger(__name__)


class LoadedExtension:
    """An extension that has loaded. A sandbox that has died, or was never started, is started for the next call."""

    def __init__(self, version: ExtensionVersion, launcher: Launcher, runtime: ExtensionRuntime | None = None) -> None:
        self.version = version
        self.path = version.program.path
        self._launcher = launcher
        self._runtime = runtime
        self._last_failure: str | None = None
        self._offers: list[tuple[trio.Event, trio.CancelScope]] = []
        for tree_id, actions in actions_by_tree(version.declaration.actions).items():
            self._offers.append(offer := (trio.Event(), trio.CancelScope()))
            launcher.nursery.start_soon(self._offer, tree_id, actions, *offer)

    async def actions_offered(self) -> None:
        for offered, _ in self._offers:
            await offered.wait()

    def retire(self) -> None:
        for _, scope in self._offers:
            scope.cancel()
        if self._runtime:
            self._runtime.retire()

    def info(self, *, outdated: bool) -> ExtensionInfo:
        declaration, runtime = self.version.declaration, self._runtime
        of_runtime = (runtime.failure.message if runtime.failure else runtime.last_uncaught) if runtime else None
        return ExtensionInfo(
            name=self.version.program.name,
            path=self.path,
            tools=[capability.name for capability in declaration.tools],
            hooks=[*declaration.hooks, "prompt"] if declaration.prompts else declaration.hooks,
            outdated=outdated,
            last_failure=self._last_failure or of_runtime,
        )

    def tools(self) -> list[Tool]:
        return [self._tool(capability) for capability in self.version.declaration.tools]

    def hooks(self, seconds: float) -> list[Tool]:
        return [self._hook(kind, seconds) for kind in self.version.declaration.hooks if kind != "prompt"]

    def _tool(self, capability: Capability) -> Tool:
        async def execute(args: JsonObject, call: Call) -> Any:
            return await self._perform(
                "tool", {"name": capability.name, "callId": call.id, "arguments": args}, call, call.stamp
            )

        declared = tool(name=capability.name, schema=capability.input_schema)(execute)
        declared.capability = capability
        return declared

    def _hook(self, kind: Hook, seconds: float) -> Tool:
        assert kind in ("before", "after", "error")

        async def ask(args: HookedCall, call: Call) -> Any:
            if args.caller == WORKER and self._runtime and self._runtime.activating:
                return None  # An activation made the call, and may be the one that we would wait for.
            try:
                context = {"toolCallId": args.call_id, "caller": args.caller} | call.stamp.wire()
                answer = await self._perform(kind, args.wire() | {"context": context}, call, call.stamp)
            except PieError as error:
                self._last_failure = error.message
                raise
            if isinstance(answer, dict) and "block" in answer:
                answer["block"] = f"{self.path} blocked it. {answer['block']}".strip()
            return answer

        return tool(
            name=f"extension_{_as_name(self.version.program.name)}_{kind}",
            display_name=f"The {kind} hook of {self.path}",
            description="An extension's hook, which the kernel calls for each tool call.",
            kind="rpc",
            hook=kind,
            summed=True,
            read_only=True,
            timeout=seconds,
        )(ask)

    async def _offer(
        self, tree_id: str | None, actions: list[ActionInfo], offered: trio.Event, scope: trio.CancelScope
    ) -> None:
        async def run(start: Start) -> ActionResult:
            given = {"action": start.action, "treeId": start.tree_id, "arguments": start.arguments, "id": start.id}
            try:
                answer = await self._perform("action", {"start": given, "scope": tree_id}, None, start.stamp)
                return sendable(read_sent(ActionResult, answer).model_copy(update={"id": start.id}))
            except PieError as error:
                return ActionResult.defect(start.id, error.message)

        context, seconds = self._launcher.context, ANSWER_SECONDS - 1
        try:
            with scope:
                await serve_in_tasks(context, actions, run, offered.set, tree_id=tree_id, batch_seconds=seconds)
        except PieError as error:
            self._last_failure = f"Its actions were refused. {error.message}"
            log.warning("%s: %s", self.path, self._last_failure)
        finally:
            offered.set()

    async def _perform(self, kind: JobKind, data: JsonObject, call: Call | None, stamp: Stamp) -> Any:
        if not self._runtime or self._runtime.failure:
            self._runtime = self._launcher.launch(self.version.program)
        try:
            return await self._runtime.perform(kind, data, call, stamp)
        except PieError as error:
            raise with_path(self.path, error) from None


def with_path(path: str, error: PieError) -> PieError:
    return error if path in error.message else PieError(error.code, f"{path}: {error.message}", error.details)


def _as_name(name: str) -> str:
    """A file's name as part of a tool's name. Different files get different ones."""
    plain = re.sub(r"[^a-z0-9_]", "_", name)[:36]
    return plain if plain == name else f"{plain}_{fingerprint(name)[:8]}"
