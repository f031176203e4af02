"""The files worker: file tools, a shell, the web, and the project's instructions and skills."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_files.access.overlay import Overlay
from pie_files.access.roots import Roots
from pie_files.context.tools import ContextTools
from pie_files.files.reading import ReadTools
from pie_files.files.writing import WriteTools
from pie_files.project.tools import ProjectTools
from pie_files.search.tools import FileSearchTools
from pie_files.shell.tools import ShellTools
from pie_files.web.tools import WebTools
from pie_host_project.files.journaled_writes import JournaledWriter
from pie_host_project.files.read_tracking import SeenFiles
from pie_sdk import Context, Worker, tools_of
from pie_sdk.worker import finish_if_replaced

_reading, _writing, _search = ReadTools(), WriteTools(), FileSearchTools()
_shell, _web, _project, _prompt = ShellTools(), WebTools(), ProjectTools(), ContextTools()


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    roots = Roots(context.project, context.state)
    _reading.roots = _writing.roots = _search.roots = _shell.roots = _web.roots = _project.roots = roots
    _reading.seen = _writing.seen = SeenFiles(context.project, context.state)
    _reading.overlay = _writing.overlay = _search.overlay = Overlay(roots.project, context.state)
    _writing.journal = context.open_journal()
    _writing.file_writer = JournaledWriter(_writing.journal, context.state / "versions/files", context.project)
    context.undo_with(_writing.file_writer)
    _project.context = context
    _prompt.project = context.project
    yield


@asynccontextmanager
async def _outer_lifespan(context: Context) -> AsyncIterator[None]:
    async with _shell.running(context):
        yield
        await finish_if_replaced(context, _shell.leftovers_ended)


_tools = tools_of(_reading, _writing, _search, _shell, _web, _project, _prompt)
worker = Worker("files", _tools, lifespan=_lifespan, outer_lifespan=_outer_lifespan)
