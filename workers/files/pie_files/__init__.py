"""Files, a shell, the web, and what the project tells the agent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_files.authoring import Authoring
from pie_files.context.tools import ContextTools
from pie_files.finding import Finding
from pie_files.overlay import Overlay
from pie_files.project import Project
from pie_files.reading import Reading
from pie_files.roots import Roots
from pie_files.shell import Shell
from pie_files.web import Web
from pie_files.writing import Writing
from pie_host_project.files.journaled_writes import Ledger
from pie_host_project.files.read_tracking import SeenFiles
from pie_sdk import Context, Worker, tools_of
from pie_sdk.worker import finish_if_replaced

_reading, _writing, _finding = Reading(), Writing(), Finding()
_shell, _web, _project, _prompt = Shell(), Web(), Project(), ContextTools()
_authoring = Authoring()


@asynccontextmanager
async def _lifespan(context: Context) -> AsyncIterator[None]:
    roots = Roots(context.project, context.state)
    _reading.roots = _writing.roots = _finding.roots = _shell.roots = _web.roots = _project.roots = roots
    _reading.seen = _writing.seen = SeenFiles(context.project, context.state)
    _reading.overlay = _writing.overlay = _finding.overlay = Overlay(roots.project, context.state)
    _writing.journal = context.open_journal()
    _writing.ledger = Ledger(_writing.journal, context.state / "versions/files", context.project)
    context.undo_with(_writing.ledger)
    _project.context = context
    _authoring.project = context.project
    async with _prompt.lifespan(context):
        yield


@asynccontextmanager
async def _outer_lifespan(context: Context) -> AsyncIterator[None]:
    async with _shell.running(context):
        yield
        await finish_if_replaced(context, _shell.leftovers_ended)


_tools = tools_of(_reading, _writing, _finding, _shell, _web, _project, _prompt, _authoring)
worker = Worker("files", _tools, lifespan=_lifespan, outer_lifespan=_outer_lifespan)
