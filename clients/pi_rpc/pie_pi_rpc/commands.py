"""Pi's commands, each as calls to the host."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal
from weakref import WeakSet

import trio

from pie_contracts import ErrorCode, JsonObject, Model, PieError, Progress
from pie_contracts.agent.chat import ChatState, QueueMode
from pie_contracts.agent.messages import AssistantMessage, BashExecution, Image, UserMessage, text_of
from pie_contracts.bus.codec import to_json
from pie_contracts.workers.llm import ModelInfo, ThinkingLevel
from pie_host_storage.atomic import write_atomically, writing
from pie_pi_rpc.events import MAX_PARTIAL_OUTPUT, compaction_result
from pie_pi_rpc.model_patterns import in_scope
from pie_pi_rpc.session import PiSession

_NOT_VETOED = {"cancelled": False}


class Fields(Model):
    """Every field that any command has."""

    message: str | None = None
    images: list[Image] | None = None
    streaming_behavior: Literal["steer", "followUp"] | None = None
    parent_session: str | None = None
    provider: str | None = None
    model_id: str | None = None
    level: ThinkingLevel | None = None
    mode: QueueMode | None = None
    custom_instructions: str | None = None
    enabled: bool | None = None
    command: str | None = None
    exclude_from_context: bool | None = None
    output_path: str | None = None
    session_path: str | None = None
    entry_id: str | None = None
    since: str | None = None
    name: str | None = None

    def need(self, name: str) -> Any:
        if (value := getattr(self, name)) is None:
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f"This command needs `{Fields.model_fields[name].alias}`.")
        return value


class RawJson(str):
    """Data that is JSON already."""


_NULL = RawJson("null")
"""As a response's `data`. A command that returns None has no `data` at all."""


def _model(info: ModelInfo) -> JsonObject:
    return {"baseUrl": ""} | info.wire()


class Commands:
    """Each public method is the command of its name, and returns the response's data."""

    def __init__(self, session: PiSession, scope: Sequence[str]) -> None:
        self.shells: WeakSet[trio.CancelScope] = WeakSet()
        """Those of the `bash` commands that have begun. Each goes when its command has been answered."""
        self._session = session
        self._scope = scope

    async def _state(self) -> ChatState:
        return ChatState.model_validate(await self._session.call("chat_get_state"))

    async def _configure(self, **settings: object) -> ChatState:
        state = ChatState.model_validate(await self._session.call("chat_configure", **settings))
        self._session.chosen |= settings
        return state

    async def _models(self) -> list[ModelInfo]:
        return [model for model in await self._session.known_models() if not model.download]

    async def _skills(self) -> dict[str, JsonObject]:
        with contextlib.suppress(PieError):  # A host may run without the files worker.
            skills = (await self._session.client.call("skills_list"))["skills"]
            return {f"skill:{skill['name']}": skill for skill in skills}
        return {}

    async def _text(self, fields: Fields) -> str:
        text: str = fields.need("message")
        name, _, rest = text[1:].partition(" ")
        if text.startswith("/skill:") and (skill := (await self._skills()).get(name)):
            return f"Read the skill in {skill['entry']} with read_file, and follow it. {rest}".strip()
        return text

    async def prompt(self, fields: Fields) -> None:
        busy = fields.streaming_behavior or "refuse"
        await self._session.call("chat_send", text=await self._text(fields), images=fields.images, whenBusy=busy)

    async def steer(self, fields: Fields) -> None:
        await self._session.call("chat_steer", text=await self._text(fields), images=fields.images)

    async def follow_up(self, fields: Fields) -> None:
        await self._session.call("chat_follow_up", text=await self._text(fields), images=fields.images)

    async def abort(self, _: Fields) -> object:
        if not (unsent := (await self._session.call("chat_abort") or {}).get("unsent")):
            return None
        queues = {"steering": "steer", "followUp": "followUp"}
        return {name: [each["text"] for each in unsent if each["queue"] == queue] for name, queue in queues.items()}

    async def abort_retry(self, _: Fields) -> None:
        await self._session.call("chat_abort_retry")

    async def get_state(self, _: Fields) -> object:
        state = await self._state()
        data = {
            "model": _model(state.model) if state.model else None,
            "thinkingLevel": state.thinking_level,
            "isStreaming": state.is_busy,
            "isCompacting": state.is_compacting,
            "steeringMode": state.steering_mode,
            "followUpMode": state.follow_up_mode,
            "sessionFile": state.session_file if self._session.stored else None,
            "sessionId": state.session_id,
            "sessionName": state.session_name,
            "autoCompactionEnabled": state.auto_compaction,
            "messageCount": state.message_count,
            "pendingMessageCount": len(state.queues.steering) + len(state.queues.follow_up),
        }
        return {key: value for key, value in data.items() if value is not None}

    async def _messages(self) -> list[JsonObject]:
        return [each for each in (await self._session.call("chat_get_messages"))["messages"] if not each.get("retried")]

    async def get_messages(self, _: Fields) -> object:
        return {"messages": await self._messages()}

    async def get_last_assistant_text(self, _: Fields) -> object:
        replies = (each for each in reversed(await self._messages()) if each["role"] == "assistant")
        last = next((each for each in replies if each["content"] or each["stopReason"] != "aborted"), {})
        return {"text": text} if (text := text_of(AssistantMessage.model_validate(last)).strip()) else {}

    async def get_available_models(self, _: Fields) -> object:
        return {"models": [_model(model) for model in await self._models()]}

    async def set_model(self, fields: Fields) -> object:
        state = await self._configure(model=f"{fields.need('provider')}/{fields.need('model_id')}")
        return _model(state.model) if state.model else _NULL

    async def cycle_model(self, _: Fields) -> object:
        known = await self._models()
        scoped = in_scope(known, self._scope)
        references = list(scoped) or [model.reference for model in known]
        if len(references) < 2:
            return _NULL
        now = (await self._state()).model
        model = _after(now.reference if now else None, references)
        state = await self._configure(model=model, **({"thinkingLevel": scoped[model]} if scoped.get(model) else {}))
        assert state.model
        return {"model": _model(state.model), "thinkingLevel": state.thinking_level, "isScoped": bool(scoped)}

    async def set_thinking_level(self, fields: Fields) -> None:
        await self._configure(thinkingLevel=fields.need("level"))

    async def cycle_thinking_level(self, _: Fields) -> object:
        state = await self._state()
        if not state.model or not state.model.reasoning:
            return _NULL
        state = await self._configure(thinkingLevel=_after(state.thinking_level, state.model.thinking_levels))
        return {"level": state.thinking_level}

    async def set_steering_mode(self, fields: Fields) -> None:
        await self._configure(steeringMode=fields.need("mode"))

    async def set_follow_up_mode(self, fields: Fields) -> None:
        await self._configure(followUpMode=fields.need("mode"))

    async def set_auto_compaction(self, fields: Fields) -> None:
        await self._configure(autoCompaction=fields.need("enabled"))

    async def set_auto_retry(self, fields: Fields) -> None:
        await self._configure(autoRetry=fields.need("enabled"))

    async def compact(self, fields: Fields) -> object:
        return compaction_result(await self._session.call("chat_compact", instructions=fields.custom_instructions))

    async def bash(self, fields: Fields, shell: trio.CancelScope) -> object:
        run = BashExecution(
            command=fields.need("command"), output="", cancelled=True, exclude_from_context=fields.exclude_from_context
        )
        session_id = self._session.session_id

        def on_progress(progress: Progress) -> None:
            run.output = (run.output + (progress.data or {}).get("text", ""))[-MAX_PARTIAL_OUTPUT:]

        with shell:
            done = await self._session.client.call("bash", {"command": run.command}, on_progress=on_progress)
            run.output, run.exit_code, run.cancelled = done["output"], done.get("exitCode"), False
            run.truncated, run.full_output_path = bool(done.get("truncated")), done.get("fullOutputPath")
        await self._session.client.call("chat_note_command", {"sessionId": session_id, "message": run})
        return run.model_dump(exclude_none=True, exclude={"role", "command", "timestamp", "exclude_from_context"})

    async def abort_bash(self, _: Fields) -> None:
        for shell in self.shells:
            shell.cancel()

    async def get_session_stats(self, _: Fields) -> object:
        stats: JsonObject = await self._session.call("session_stats")
        if "contextUsage" in stats:
            stats["contextUsage"] = {"tokens": None, "percent": None} | stats["contextUsage"]
        return {key: value for key, value in stats.items() if self._session.stored or key != "sessionFile"}

    async def export_html(self, fields: Fields) -> object:
        page = (await self._session.call("session_export"))["html"]
        path = Path(fields.output_path or f"pie-session-{self._session.session_id}.html").expanduser()
        await trio.to_thread.run_sync(write_atomically, path, page.encode())
        return {"path": str(path)}

    async def new_session(self, fields: Fields) -> object:
        await self._session.switch("session_new", {"parentSession": fields.parent_session}, fresh=True)
        return _NOT_VETOED

    async def switch_session(self, fields: Fields) -> object:
        await self._session.open(session_file(fields.need("session_path")))
        return _NOT_VETOED

    async def fork(self, fields: Fields) -> object:
        forked = await self._session.switch(
            "session_fork", {"sessionId": self._session.session_id, "entryId": fields.need("entry_id")}
        )
        return {"text": forked["text"]} | _NOT_VETOED

    async def clone(self, _: Fields) -> object:
        if not (await self._state()).message_count:
            raise PieError(ErrorCode.NOT_FOUND, "There is nothing to clone: this session has no messages yet.")
        await self._session.call("chat_abort")
        await self._session.switch("session_fork", {"sessionId": self._session.session_id})
        return _NOT_VETOED

    async def get_entries(self, fields: Fields) -> JsonObject:
        entries: JsonObject = await self._session.call("session_entries", since=fields.since)
        return {"leafId": None} | entries

    async def get_fork_messages(self, _: Fields) -> object:
        entries = (await self.get_entries(Fields()))["entries"]
        asked = (each for each in entries if each["type"] == "message" and each["message"]["role"] == "user")
        return {
            "messages": [{"entryId": e["id"], "text": text_of(UserMessage.model_validate(e["message"]))} for e in asked]
        }

    async def get_tree(self, _: Fields) -> object:
        found = await self.get_entries(Fields())
        return RawJson(f'{{"tree":{tree_json(found["entries"])},"leafId":{to_json(found["leafId"])}}}')

    async def set_session_name(self, fields: Fields) -> None:
        await self._session.call("session_rename", name=fields.need("name"))

    async def get_commands(self, _: Fields) -> object:
        def listed(name: str, about: JsonObject, source: str) -> JsonObject:
            where = {
                "path": about.get("entry", "<pie-host>"),
                "source": "pie-host",
                "scope": "project",
                "origin": "top-level",
            }
            return {"name": name, "description": about["description"], "source": source, "sourceInfo": where}

        commands = [listed(name, about, "extension") for name, about in (await self._session.slash_commands()).items()]
        return {"commands": commands + [listed(name, about, "skill") for name, about in (await self._skills()).items()]}


COMMANDS = frozenset(name for name in vars(Commands) if not name.startswith("_"))


def _after(now: str | None, ring: Sequence[str]) -> str:
    return ring[(ring.index(now) + 1) % len(ring)] if now in ring else ring[0]


def session_file(given: str) -> str:
    """As in Pi, a file that is missing starts an empty session."""
    path = Path(given).expanduser().absolute()
    if path.suffix != ".jsonl":
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f'"{given}" is not a session: its name must end in .jsonl.')
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            path.touch(0o600)
    return str(path)


def tree_json(entries: list[JsonObject]) -> str:
    """Written without recursion, since a session is as deep as it is long."""
    children: dict[str | None, list[JsonObject]] = {None: []}
    labels = {each.get("targetId"): each.get("label") for each in entries if each["type"] == "label"}
    for entry in entries:
        children.get(entry.get("parentId"), children[None]).append(entry)
        children[entry["id"]] = []
    pieces, stack = ["["], [iter(children[None])]
    while stack:
        if (child := next(stack[-1], None)) is None:
            stack.pop()
            pieces.append("]}" if stack else "]")
            continue
        label = f'"label":{to_json(labels[child["id"]])},' if labels.get(child["id"]) else ""
        pieces.append(f'{"" if pieces[-1].endswith("[") else ","}{{"entry":{to_json(child)},{label}"children":[')
        stack.append(iter(children[child["id"]]))
    return "".join(pieces)
