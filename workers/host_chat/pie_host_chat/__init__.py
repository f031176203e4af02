"""What a chat offers beside its turns: slash commands, the to-do list and HTML export.

A project's host has it whatever its `workers` are. Where Pi mode cannot fork, it serves it in its own process.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_host_chat import commands
from pie_host_chat.export import HtmlExport
from pie_host_chat.todo import Todos
from pie_host_project.on_demand import OnDemand
from pie_sdk import Context, Worker, tools_of

_todos, _export = Todos(), HtmlExport()


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    _todos.context = _export.context = context
    yield


worker = Worker("host_chat", tools_of(commands, _todos, _export), lifespan=_lifespan, on_demand=OnDemand())
