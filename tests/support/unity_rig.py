"""The Unity package's core over an engine in memory, as a process beside a host."""

import contextlib
import subprocess
from pathlib import Path

import trio

from dotnet_rig import program
from pie_sdk.client import peer_of
from rig import environment

ENGINE = Path(__file__).parents[1] / "clients" / "unity" / "engine"


class Editor:
    def __init__(self, host, folder):
        self._host = host
        self._folder = folder
        self._process = None
        self._heard = b""

    async def open(self):
        self._heard = b""
        self._process = await trio.lowlevel.open_process(
            program(ENGINE),
            env=environment(self._host.home),
            cwd=self._folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )

    async def kill(self):
        self._process.kill()
        with trio.CancelScope(shield=True):
            await self._process.wait()

    async def finish_reload(self):
        """Once it has saved what Unity would keep, and gone, a new process takes that up."""
        with trio.fail_after(60):
            assert await self._process.wait() == 0
        await self.open()

    async def tell(self, line):
        await self._process.stdin.send_all(f"{line}\n".encode())

    async def do(self, command):
        await self.tell(command)
        await self.hear(f"did {command.split()[0]}")

    async def hear(self, line):
        with trio.fail_after(60):
            while (wanted := f"{line}\n".encode()) not in self._heard:
                more = await self._process.stdout.receive_some()
                assert more, f"The editor ended before it said {line!r}: {self._heard}"
                self._heard += more
        self._heard = self._heard.replace(wanted, b"", 1)


async def engines_are(host, **attached):
    events = await host.client.events(types=["engines_changed"])
    with trio.fail_after(60):
        while {each["name"]: each["attached"] for each in (await host.call("engine_list"))["engines"]} != attached:
            await anext(events)


@contextlib.asynccontextmanager
async def attached_editor(host):
    editor = Editor(host, host.project)
    await editor.open()
    try:
        await engines_are(host, unity=True)
        yield editor
    finally:
        await editor.kill()


async def called(host, name, arguments, **options):
    """The whole reply, which has the call's id."""
    reply = await peer_of(host.client).exchange(name, arguments, **options)
    reply.unwrap()
    return reply


def as_model(host, name, arguments):
    return called(host, name, arguments, origin="model")


def edit(host, **arguments):
    return called(host, "scene_object_edit", arguments)


def undo(host, reply):
    return host.call("call_undo", {"callId": reply.call_id})


def inspect(host, target, **more):
    return host.call("scene_object_inspect", {"target": target} | more)


async def names(host):
    return [each["name"] for each in (await host.call("scene_query"))["results"]]
