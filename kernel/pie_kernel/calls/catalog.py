"""The capabilities for finding tools, and for setting what they may do."""

import logging
import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from pydantic import ValidationError

from pie_contracts import Capability, ErrorCode, Event, PieError, Stamp
from pie_contracts.bus.hooks import SearchAnswer, SearchRequest
from pie_contracts.bus.wire import OWNER
from pie_contracts.errors import did_you_mean, nearest_or_all
from pie_contracts.host.catalog import (
    CallTool,
    ConfigureTool,
    FoundTool,
    FoundTools,
    GetManifest,
    Manifest,
    SearchTools,
)
from pie_contracts.host.project import Trust, TrustProject
from pie_host_project import trust
from pie_host_project.settings import HostSettings
from pie_kernel.calls.access.policy import Policy, ToolSetting
from pie_kernel.calls.call import kernel_call
from pie_kernel.calls.path import CallPath
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Registry
from pie_sdk import Call, tool

log = logging.getLogger(__name__)

_UNLISTED = ("tool_search", "tool_call")
_NOTHING_FOUND = (
    " Try other words, or an empty query to list them all. If none does it, tell the user that it cannot be done here."
)
_LOADING_SECONDS = 60
_STOP_WORDS = ("a", "an", "the", "to", "of", "in", "for", "and", "tool")


@dataclass(eq=False)
class ToolCatalog:
    """The capabilities that list, search, call and configure tools, and that trust the project's own."""

    _registry: Registry
    _policy: Policy
    _path: CallPath
    _events: EventLog
    _settings: HostSettings
    _state: Path
    _instance_id: str

    @tool(kind="rpc", ns="host", read_only=True, summed=True, for_roles=True)
    async def manifest(self, args: GetManifest, call: Call) -> Manifest:
        """List the capabilities of the kernel and of every worker, each with its description and schema."""
        await self._registry.changes.until(lambda: self._registry.complete(but_for=args.starting))
        stamp = args.usable_by if args.usable_by and call.stamp.role == OWNER else call.stamp
        self._registry.add_schemas(None if args.name is None else [args.name])
        listed = (each for each in self._registry.capabilities() if each.hook != "check")  # `health` stands for those.
        capabilities = [each for each in listed if self._policy.may_use(each, stamp)]
        namespaces = sorted({capability.ns for capability in capabilities})
        if args.name is not None:
            names = [capability.name for capability in capabilities]
            if args.name not in names and (stamp.role != OWNER or args.usable_by):  # `find` would name others.
                message = f'You have no capability "{args.name[:64]}".{did_you_mean(args.name, names)}'
                raise PieError(ErrorCode.UNKNOWN_CAPABILITY, message)
            capabilities = [(await self._registry.find(args.name)).capability]
        elif args.namespace is not None:
            if args.namespace not in namespaces:
                hint = nearest_or_all(args.namespace, namespaces)
                raise PieError(ErrorCode.NOT_FOUND, f'There is no namespace "{args.namespace}".{hint}')
            capabilities = [capability for capability in capabilities if capability.ns == args.namespace]
        return Manifest(
            instance_id=self._instance_id,
            namespaces=namespaces,
            capabilities=capabilities,
            engines=(self._registry.engines() or None) if stamp.role == OWNER else None,
        )

    @tool(ns="host", read_only=True, rare_arguments=["limit"])
    async def tool_search(self, args: SearchTools, call: Call) -> FoundTools:
        """Find more tools, each with all its arguments, or learn that something cannot be done."""
        await self._registry.changes.until(self._registry.complete)
        words = _words(args.query)
        tools = [each for each in self._registry.capabilities() if self._policy.offers(each, call.stamp)]
        scored = [(_score(each, args.query, words), each) for each in tools if each.name not in _UNLISTED]
        scored.sort(key=lambda pair: (-pair[0], pair[1].primary))
        found = [each for score, each in scored if score or not args.query.strip()]
        answers = await self._answers(args.query, call.stamp)
        notes = [note for answer in answers for note in answer.notes]
        described = found[: args.limit]
        if found and found[0].name == args.query.strip():
            described = found = found[:1]
        elif any(answer.exact and answer.notes for answer in answers):
            summary = "See the notes. To find tools, use more words."
            return FoundTools(summary=summary, notes=notes, total=0, tools=[], others=[])
        elif notes:  # They are the answer, and a tool that has only one of the words is most likely none.
            described = [each for each in described if words <= _words(f"{each.name} {each.description}")]
        advice = " See the notes." if notes else "" if found else _NOTHING_FOUND
        return FoundTools(
            summary=f"{len(found)} of {len(scored)} tools match.{advice}",
            notes=notes or None,
            total=len(found),
            tools=[
                FoundTool(name=each.name, description=each.guidance, input_schema=each.input_schema, risk=each.risk)
                for each in described
            ],
            others=[each.name for each in found if each not in described],
        )

    async def _answers(self, query: str, stamp: Stamp) -> list[SearchAnswer]:
        answers = []
        for name in self._policy.hooks_for("search", self._registry, stamp):
            asking = kernel_call(name, SearchRequest(query=query), stamp.model_copy(update={"origin": "person"}))
            try:
                answers.append(SearchAnswer.model_validate(await self._path.run(asking)))
            except (PieError, ValidationError) as error:
                log.warning("%s failed. %s", name, error)
        return answers

    @tool(ns="host", timeout=0, rare_arguments=[])
    async def tool_call(self, args: CallTool) -> object:
        """Call a tool that tool_search found."""
        raise AssertionError("The path turns this call into the one that it names.")

    @tool(kind="rpc", ns="host")
    async def tool_configure(self, args: ConfigureTool) -> Capability:
        """Enable or disable a tool, or set whether a model needs a person's yes for it. It lasts across restarts."""
        entry = await self._registry.find(args.name)
        if entry.capability.kind != "tool":
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{args.name} is not a tool. No model can call it as it is.")
        changes = args.model_dump(include={"enabled", "requires_confirmation"}, exclude_none=True, by_alias=False)
        setting = ToolSetting() if args.reset else self._policy.setting(args.name)
        self._policy.set(args.name, setting.model_copy(update=changes))
        self._registry.merge(entry.owner.name)
        return self._registry.entries[args.name].capability

    @tool(kind="rpc", ns="host", timeout=0)
    async def project_trust(self, args: TrustProject) -> Trust:
        """Say whether the host may run the project's own code and what that is, or change it and wait for that code."""
        if args.trusted is not None:
            trust.set_trusted(self._state, args.trusted)
            self._events.publish(Event(type="trust_changed", data={"trusted": args.trusted}))
            await self._path.catch_up(_LOADING_SECONDS)
        return Trust(trusted=trust.is_trusted(self._state), code=trust.what_needs_trust(self._settings.project))


def _words(text: str) -> set[str]:
    """Crudely stemmed, so that "enemies" finds "enemy"."""
    words = re.findall(r"[a-z0-9]+|[^\W\x00-\x7f]", text.casefold())
    return {re.sub(r"(?<=...)(ies|ing|ed|es|s|e|y)$", "", word) for word in words if word not in _STOP_WORDS}


@lru_cache(maxsize=2048)
def _words_of_a_tool(text: str) -> frozenset[str]:
    return frozenset(_words(text))


def _score(capability: Capability, query: str, words: set[str]) -> int:
    named = _words_of_a_tool(f"{capability.name} {capability.display_name}")
    about = _words_of_a_tool(f"{capability.description} {capability.ns} {capability.category}")
    return 100 * (query.strip() == capability.name) + 3 * len(words & named) + len(words & about)
