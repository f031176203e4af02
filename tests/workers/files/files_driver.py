"""The files worker's tools with no host: a call goes straight to the tool."""

import uuid

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.bus.codec import pack, unpack
from pie_files.access.overlay import Overlay
from pie_files.access.roots import Roots
from pie_files.files.reading import ReadTools
from pie_files.files.writing import WriteTools
from pie_files.search.tools import FileSearchTools
from pie_files.shell.tools import ShellTools
from pie_files.web.tools import WebTools
from pie_host_project.files.journaled_writes import JournaledWriter
from pie_host_project.files.read_tracking import SeenFiles
from pie_host_project.home import state_folder
from pie_host_storage.atomic import private_folder
from pie_sdk import Call, Journal, tools_of

MODEL = Stamp(origin="model")
GAME = Stamp(role="player")


def text(result):
    return result["content"][0]["text"]


class Driver:
    def __init__(self, project):
        self.project = project
        self.state = private_folder(state_folder(project))
        self.progress = []
        self.asked = []
        self.answer = lambda: False
        self.shell, self._writing = ShellTools(), WriteTools()
        holders = [ReadTools(), FileSearchTools(), WebTools(), self.shell, self._writing]
        roots = Roots(project, self.state)
        for holder in holders:
            holder.roots, holder.seen = roots, SeenFiles(project, self.state)
            holder.overlay = Overlay(project, self.state)
        self._tools = {tool.capability.name: tool for tool in tools_of(*holders)}
        self.open_journal()

    def open_journal(self):
        self.journal = self._writing.journal = Journal(self.state / "files.jsonl")
        self._writing.file_writer = JournaledWriter(self.journal, self.state / "versions", self.project)

    def put(self, name, content=""):
        path = self.project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    async def __call__(self, name, stamp=None, call_id=None, written_by=None, **arguments):
        call = Call(call_id or uuid.uuid4().hex, name, arguments, stamp or Stamp(), self, _written_by=written_by)
        return unpack(pack(await self._tools[name].run(arguments, call)))

    def report(self, progress):
        self.progress.append(progress.data["text"])

    async def nest(self, name, arguments, on_progress):
        self.asked.append(arguments)
        if not self.answer():
            raise PieError(ErrorCode.NOT_CONFIRMED, "The user said no.")
