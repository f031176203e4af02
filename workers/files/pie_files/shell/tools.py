"""Running a command, and making sure that nothing it starts outlives the worker."""

import contextlib
import functools
import math
import subprocess
from collections.abc import AsyncIterator

import trio

from pie_contracts import Category, ErrorCode, PieError, Preview, Risk
from pie_contracts.agent.messages import Text
from pie_contracts.workers.files import Bash, BashResult
from pie_files.access.roles import authors_only
from pie_files.access.roots import Roots
from pie_files.formats.text import with_note
from pie_files.shell.output import CommandOutput
from pie_host_process import process_groups
from pie_host_process.programs import find_bash
from pie_host_process.tasks import Changes, background
from pie_host_project.secrets.keys import without_keys
from pie_sdk import Call, Context, tool

_ACTION = "run commands, since a command can reach any file"
_PROGRESS_SECONDS = 0.1
_FINAL_OUTPUT_SECONDS = 0.25
_GROUP_POLL_SECONDS = 1
_SAVE_SECONDS = 30


class ShellTools:
    """The `bash` tool, and the process groups that its commands have started."""

    roots: Roots

    @contextlib.asynccontextmanager
    async def running(self, host: Context | None = None) -> AsyncIterator[None]:
        self._host = host
        self._groups: set[int] = set()
        self._group_ended = Changes()
        self._reaper: process_groups.Reaper | None = None
        try:
            async with background() as self._leftovers:
                yield
        finally:
            for leader in self._groups:
                process_groups.kill_group(leader)
            if self._reaper:
                self._reaper.watch(())
                self._reaper.close()

    async def leftovers_ended(self) -> None:
        """Wait for all that commands have left running."""
        await self._group_ended.until(lambda: not self._groups)

    @tool(risk=Risk.HIGH, category=Category.SYSTEM, timeout=0, stateless=True, rare_arguments=[])
    async def bash(self, args: Bash, call: Call) -> BashResult:
        """Run a shell command in the project's folder, with no input. Returns the last 2000 lines or 50 KiB of output.

        What it starts with `&` runs on until the host stops; send that output to a file.
        """
        authors_only(call.stamp, _ACTION)
        await self._save_levels()
        with contextlib.closing(CommandOutput(self.roots.output)) as output:
            code = await self._run(args, output, call)
            output.add(b"", final=True)
        ending = f"Stopped after its timeout of {args.timeout:g} s" if code is None else f"Exit code {code}"
        text = output.end()
        notes = [output.note(), "" if code == 0 and text else f"{ending}.", "" if text else "No output."]
        return BashResult(
            content=[Text(text=with_note(text, " ".join(filter(None, notes))))],
            is_error=code != 0,
            summary=ending,
            output=text,
            exit_code=code,
            truncated=output.truncated,
            full_output_path=str(output.path) if output.path else None,
        )

    @bash.prepare
    async def _preview(self, args: Bash, call: Call) -> Preview:
        authors_only(call.stamp, _ACTION)
        return Preview(summary=f"It runs this in {self.roots.project}:", command=args.command)

    async def _save_levels(self) -> None:
        """The command may read or commit the levels' files. The scene's own tools report a failure to save."""
        try:
            if self._host:
                await self._host.call("scene_save", timeout=_SAVE_SECONDS)
        except PieError as error:
            if error.code == ErrorCode.UNKNOWN_CAPABILITY:  # This host runs no scene worker.
                self._host = None

    async def _run(self, args: Bash, output: CommandOutput, call: Call) -> int | None:
        """The exit code, or None after a timeout."""
        reaper = self._reaper = self._reaper or process_groups.Reaper()
        process = await self._spawn(args.command)
        self._groups.add(process.pid)
        reaper.watch(self._groups)
        arrived, closed = Changes(), trio.Event()

        async def collect() -> None:
            assert process.stdout
            async for data in process.stdout:
                output.add(bytes(data))
                arrived.announce()
            closed.set()

        async def report() -> None:
            while True:
                while not (text := output.take_new()):
                    await arrived.next()
                call.progress(data={"text": text})
                await trio.sleep(_PROGRESS_SECONDS)

        code = None
        try:
            async with background() as nursery:
                nursery.start_soon(collect)
                nursery.start_soon(report)
                with trio.move_on_after(args.timeout or math.inf):
                    code = await process.wait()
                if code is None:
                    process_groups.kill_tree(process.pid)
                with trio.move_on_after(_FINAL_OUTPUT_SECONDS):  # A child in the background may hold the pipe for ever.
                    await closed.wait()
        except BaseException:
            process_groups.kill_tree(process.pid)
            raise
        finally:
            self._leftovers.start_soon(self._follow_leftovers, process, reaper)
        return code if code is None or code >= 0 else 128 - code

    async def _spawn(self, command: str) -> trio.Process:
        try:
            return await process_groups.start_group(
                [_shell(), "-c", command],
                cwd=self.roots.project,
                env=without_keys(self.roots.project),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
            )
        except OSError as error:
            raise PieError(ErrorCode.NOT_RUN, f"The command could not be started: {error}.") from None

    async def _follow_leftovers(self, process: trio.Process, reaper: process_groups.Reaper) -> None:
        """Follow what a command left running. It would block on a full pipe, and die of a closed one."""
        assert process.stdout

        async def discard(pipe: trio.abc.ReceiveStream) -> None:
            async for _ in pipe:
                pass

        async with process.stdout, background() as nursery:
            nursery.start_soon(discard, process.stdout)
            await process.wait()
            while process_groups.group_exists(process.pid):  # noqa: ASYNC110 - they are not our children
                await trio.sleep(_GROUP_POLL_SECONDS)
        self._groups.discard(process.pid)
        self._group_ended.announce()
        reaper.watch(self._groups)


@functools.cache
def _shell() -> str:
    if not (found := find_bash()):
        raise PieError(ErrorCode.NOT_RUN, "There is no bash on the PATH. On Windows, install Git for Windows.")
    return found
