"""Each session's to-do list: steps that are finished in order, kept on disk."""

import hashlib
from pathlib import Path

import trio
from pydantic import Field

from pie_contracts import ErrorCode, Event, PieError
from pie_contracts.agent.chat import ChatState, InSession
from pie_contracts.agent.todos import ManageTodos, NewTodo, Todo, TodoList
from pie_contracts.bus.wire import OWNER
from pie_host_storage.atomic import delete_file
from pie_host_storage.state_file import StateFile, read_replaceable_state, read_state, write_state
from pie_sdk import Call, Context, tool
from pie_sdk.worker import publish_event


class _TodoFile(StateFile):
    """A list as it is stored. To count the finished steps leaves exactly one in progress."""

    steps: list[NewTodo] = Field(default_factory=list)
    done: int = Field(default=0, ge=0)

    @property
    def open(self) -> bool:
        return self.done < len(self.steps)

    def listed(self, nothing: str = "There is no to-do list.") -> TodoList:
        if not self.open:
            return TodoList(items=[], summary=nothing)
        items = [
            Todo(
                id=index + 1,
                title=step.title,
                description=step.description,
                status="completed" if index < self.done else "in-progress" if index == self.done else "not-started",
            )
            for index, step in enumerate(self.steps)
        ]
        return TodoList(items=items, summary=f"Step {self.done + 1} of {len(items)}: {items[self.done].title}")


class Todos:
    """The capabilities that keep and read the lists."""

    context: Context

    def __init__(self) -> None:
        self._changing = trio.Lock()

    @tool(ns="chat", rare_arguments=["reason", "description"])
    async def manage_todo_list(self, args: ManageTodos, call: Call) -> TodoList:
        """Keep a to-do list that the user sees, for long work: `create` it, then `complete_current` each step."""
        session_id = call.stamp.session or await _session_of(call, InSession())
        if args.action == "read":
            return self._load(session_id).listed()
        async with self._changing:
            if args.action == "clear":
                read_replaceable_state(self._path(session_id), _TodoFile)  # A newer release's is not ours to delete.
                todos, nothing = _TodoFile(), f"The to-do list was cleared. {args.reason or ''}".strip()
            else:
                todos = _advanced(self._load(session_id), args)
                nothing = f"All {len(todos.steps)} steps are done, and the to-do list was cleared."
            if todos.open:
                await trio.to_thread.run_sync(write_state, self._path(session_id), todos)
            else:
                await trio.to_thread.run_sync(delete_file, self._path(session_id))
            listed = todos.listed(nothing)
            event = Event(
                type="todo_changed",
                data=listed.wire(),
                audience=call.stamp.principal,
                session_id=session_id,
                client_turn_id=call.stamp.turn,
            )
            publish_event(self.context, event)
            return listed

    @tool(kind="rpc", ns="chat", read_only=True, summed=True)
    async def todo_list(self, args: InSession, call: Call) -> TodoList:
        """Read a session's to-do list."""
        return self._load(await _session_of(call, args)).listed()

    def _path(self, session_id: str) -> Path:
        # An id may come from another program's file, so it is not trusted to be a file name.
        return self.context.state / "todos" / f"{hashlib.sha256(session_id.encode()).hexdigest()[:32]}.json"

    def _load(self, session_id: str) -> _TodoFile:
        advice = "The to-do list is damaged. Start again with the action `clear`."
        return read_state(self._path(session_id), _TodoFile, advice)


def _advanced(todos: _TodoFile, args: ManageTodos) -> _TodoFile:
    if args.action == "create":
        if todos.open:
            raise PieError(
                ErrorCode.INVALID_ARGUMENTS,
                f"There is a to-do list already ({todos.listed().summary}). Finish it, or `clear` it first.",
            )
        return _TodoFile(steps=args.items)
    if not todos.open:
        raise PieError(ErrorCode.NOT_FOUND, "There is no to-do list, so no step to complete. `create` one first.")
    return _TodoFile(steps=todos.steps, done=todos.done + 1)


async def _session_of(call: Call, named: InSession) -> str:
    """The id of the session that is named, or of the current one. It fails if that is not the caller's to see."""
    if named.session_id and call.stamp.role == OWNER:
        return named.session_id
    return ChatState.model_validate(await call.call("chat_get_state", named)).session_id
