"""The user's settings for each tool, and who may call what."""

import logging
from collections.abc import Callable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field

from pie_contracts import Capability, ErrorCode, Model, PieError, Stamp
from pie_contracts.bus.capability import Hook
from pie_contracts.bus.copies import ENTER_SUFFIX, is_playtest
from pie_contracts.bus.wire import OWNER, WrittenBy
from pie_contracts.host.redacted_errors import redacted
from pie_contracts.host.status import READ_ONLY_HOST
from pie_host_project.settings import AgentOptions, Role
from pie_host_storage.state_file import StateFile, read_state, write_state
from pie_kernel.calls.call import RoutedCall
from pie_kernel.core.events import EventLog
from pie_kernel.core.registry import Registry

log = logging.getLogger(__name__)


class ToolSetting(Model):
    """What the user has set for one tool. None leaves it as declared."""

    enabled: bool | None = None
    requires_confirmation: bool | None = None


class _File(StateFile):
    tools: dict[str, ToolSetting] = Field(default_factory=dict)


class Policy:
    """Applies roles, the agent's options and the user's settings to each capability and call."""

    def __init__(
        self, path: Path, options: AgentOptions, roles: Mapping[str, Role] | None = None, events: EventLog | None = None
    ) -> None:
        self._events = EventLog() if events is None else events
        self.read_only = False
        self.on_narrowed: Callable[[], None] = lambda: None
        self._path = path
        self._options = options
        self._roles = roles or {}
        self._narrowed: dict[str, Sequence[str]] = {}
        # An unreadable file is an error: without it, tools that the user has disabled would run.
        self._file = read_state(path, _File, "Mend it, or delete it to give every tool its defaults.")

    def setting(self, name: str) -> ToolSetting:
        return self._file.tools.get(name) or ToolSetting()

    def set(self, name: str, setting: ToolSetting) -> None:
        tools = {key: each for key, each in (self._file.tools | {name: setting}).items() if each.wire()}
        changed = self._file.model_copy(update={"tools": tools})
        write_state(self._path, changed, indent=2)
        self._file = changed

    def adjust(self, declared: Capability) -> Capability:
        asks = declared.risk.needs_yes if declared.requires_confirmation is None else declared.requires_confirmation
        changes = {"enabled": declared.enabled_by_default, "requires_confirmation": asks}
        if setting := self._file.tools.get(declared.name):
            changes |= setting.model_dump(exclude_none=True, by_alias=False)
            changes["always_allowed"] = setting.requires_confirmation is False
        return declared.model_copy(update=changes)

    def role(self, name: str) -> Role | None:
        """None for the owner, who has no limits."""
        if name != OWNER and name not in self._roles:
            raise PieError(ErrorCode.FORBIDDEN, f'This host has no role "{name}". Add [roles.{name}] to pie.toml.')
        return self._roles.get(name)

    def narrow(self, session_id: str, patterns: Sequence[str] | None) -> None:
        """Leave a session's model only those of its tools that match. None gives it all of them again."""
        if patterns is None:
            self._narrowed.pop(session_id, None)
        else:
            self._narrowed[session_id] = patterns
        self.on_narrowed()

    def offers(self, capability: Capability, stamp: Stamp) -> bool:
        """Whether the model that works under this stamp is told of it."""
        return capability.for_models and self._is_given(capability, stamp)

    def hooks_for(self, kind: Hook, registry: Registry, stamp: Stamp) -> list[str]:
        """Those that may tell this stamp's model something: it is offered every tool that they depend on."""
        entries = registry.entries

        def is_for(hook: Capability) -> bool:
            offered = (name in entries and self.offers(entries[name].capability, stamp) for name in hook.depends_on)
            return all(offered) and (stamp.role == OWNER or bool(hook.depends_on))

        return [name for name in registry.hooks.get(kind, ()) if is_for(entries[name].capability)]

    def may_use(self, capability: Capability, stamp: Stamp) -> bool:
        """Whether a call with this stamp may name it, if the user has not disabled it."""
        if stamp.origin == "model":
            return capability.kind == "tool" and self._is_given(capability, stamp)
        return stamp.role == OWNER or (capability.kind == "rpc" and capability.for_roles)

    def _is_given(self, capability: Capability, stamp: Stamp) -> bool:
        name, options = capability.name, self._options
        if name in options.excluded_tools or (options.tools is not None and name not in options.tools):
            return False
        if stamp.session in self._narrowed and not _matches(name, self._narrowed[stamp.session]):
            return False
        return self.gives(stamp.role, capability)

    def gives(self, role_name: str, capability: Capability) -> bool:
        role = self.role(role_name)
        return role is None or capability.for_players or _matches(capability.name, role.tools)

    def check(self, call: RoutedCall, capability: Capability) -> None:
        if _is_a_models_choice(call):
            if not self._is_given(capability, call.stamp):
                raise _withheld(call)
        elif _is_a_roles_choice(call):
            self.role(call.stamp.role)
            if not self.may_use(capability, call.stamp):
                raise _withheld(call)
        if call.stamp.origin == "model" and capability.kind == "rpc" and not _is_the_hosts_own(call):
            raise call.forbid(f"{call.name} is for people and programs. A model may not call it.")
        if self.read_only and not capability.read_only:
            raise PieError(ErrorCode.FORBIDDEN, f"{call.name} was not run. {READ_ONLY_HOST}")
        if not capability.enabled and call.replay != "recall":
            call.decision = "disabled"
            raise PieError(
                ErrorCode.TOOL_DISABLED,
                f"{call.name} is disabled. The user can switch it on with `piehost tools enable {call.name}`.",
            )
        if is_playtest(call.stamp.world) and not _stays_in_its_world(capability):
            advice = "If it is your own tool, and changes things only by nested calls, declare it `playtest_safe`."
            problem = f"{call.name} may change something outside the playtest, which must leave nothing behind"
            raise call.forbid(f"Not run: {problem}. {advice}")

    def unknown(self, call: RoutedCall, error: PieError) -> PieError:
        """The error for an unknown name. A caller with limits gets a plain refusal, which reveals no other names."""
        limited = call.stamp.role != OWNER or call.stamp.session in self._narrowed
        return _withheld(call) if limited and (_is_a_models_choice(call) or _is_a_roles_choice(call)) else error

    def redact(self, call: RoutedCall, error: PieError) -> PieError:
        """The error to give the caller. A role's model is told no more than the role, since it would pass it on."""
        by_a_role = call.stamp.role != OWNER and (_is_a_models_choice(call) or _is_a_roles_choice(call))
        return redact_for(call.stamp, error, self._events) if by_a_role else error


def redact_for(stamp: Stamp, error: PieError, events: EventLog) -> PieError:
    """A cause may hold a path or a model's address, so only the owner gets it, as a notice and in the log."""
    if stamp.role == OWNER or (shown := redacted(error)) is error:
        return error
    log.warning("%s", message := f"In a {'turn' if stamp.turn else 'call'} of {stamp.principal}: {error.message}")
    events.notice(message, stamp)
    return shown


def _stays_in_its_world(capability: Capability) -> bool:
    return capability.read_only or capability.playtest_safe or capability.name.endswith(ENTER_SUFFIX)


def _matches(name: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _is_a_models_choice(call: RoutedCall) -> bool:
    """Whether a model chose this call: itself, or through a script or an alias. Other nested calls are their tool's."""
    if call.stamp.origin != "model" or call.hook_for:
        return False
    if not (parent := call.parent):
        return True
    if not (outer := parent.capability) or _is_the_hosts_own(call):
        return False
    return outer.runs_scripts or (outer.alias and (parent.stamp.origin != "model" or _is_a_models_choice(parent)))


def written_by(call: RoutedCall) -> WrittenBy | None:
    """Whether a model or its script chose the arguments. None for a person's call, and for a part of another tool."""
    if not (call.parent and call.parent.capability and _is_a_models_choice(call)):
        return "model" if call.written_by_model else None
    return "script" if call.parent.capability.runs_scripts else written_by(call.parent)


def _is_a_roles_choice(call: RoutedCall) -> bool:
    return call.stamp.role != OWNER and call.stamp.origin == "person" and call.from_peer and not call.parent


def _withheld(call: RoutedCall) -> PieError:
    if call.stamp.origin == "model":
        return call.forbid(f"Not run: {call.name} is not among the tools that you were given.")
    return call.forbid(f'The role "{call.stamp.role}" may not call {call.name}. See its `manifest`.')


def _is_the_hosts_own(call: RoutedCall) -> bool:
    """It has a model's stamp only because it serves a model's call."""
    return bool(call.hook_for) or (call.name == "confirmation_request" and call.parent is not None)
