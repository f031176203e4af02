"""Compiling JavaScript and TypeScript for a sandbox. sucrase and acorn do the work, in a sandbox of their own."""

import contextlib
import hashlib
import re
from collections import OrderedDict
from pathlib import Path
from typing import Literal

import trio

from pie_contracts import ErrorCode, Model, PieError
from pie_host_javascript.sandbox import SCRIPT_ERROR, STEP_TIMEOUT, Sandbox, SandboxPool

CodeKind = Literal["module", "script", "esm"]

MAX_SOURCE_CHARACTERS = 1_000_000
_BUNDLE = Path(__file__).with_name("parsers.bundle.js")
_BUDGET_SECONDS = 15
_IDLE_SECONDS = 120
_MAX_CACHED_CHARACTERS = 8_000_000
_LANGUAGES = dict.fromkeys((".ts", ".mts", ".cts"), "typescript") | dict.fromkeys((".js", ".mjs", ".cjs"), "javascript")


class _Compiled(Model):
    """What compiler.js answers."""

    code: str = ""
    problem: str | None = None
    line: int | None = None


class Compiler:
    """A caching compiler. Its sandbox is released after each file, unless `keep_warm` is running."""

    def __init__(self, sandboxes: SandboxPool) -> None:
        self._sandboxes = sandboxes
        self._sandbox: Sandbox | None = None
        self._held = contextlib.AsyncExitStack()
        self._lock = trio.StrictFIFOLock()
        self._idle_timer: trio.CancelScope | None = None
        self._cache: OrderedDict[bytes, str] = OrderedDict()

    async def compile(self, source: str, name: str, kind: CodeKind = "module") -> str:
        """Code with the same lines, or `SCRIPT_ERROR` with the line at fault.

        A `module` becomes a classic script that sets `globalThis.__exports`. A `script` stays one, without its
        `export`s. An `esm` keeps them. A `name` with no known suffix is TypeScript if it is not valid JavaScript.
        """
        if len(source) > MAX_SOURCE_CHARACTERS:
            raise PieError(ErrorCode.TOO_LARGE, f"{name} has more than {MAX_SOURCE_CHARACTERS:,} characters.")
        language = _LANGUAGES.get(Path(name).suffix.lower(), "either")
        source = re.sub(r"\A#!", "//", re.sub(r"\r\n?", "\n", source.removeprefix("\ufeff")))
        key = hashlib.sha256(f"{kind} {language} {source}".encode()).digest()
        if key in self._cache:
            self._cache.move_to_end(key)
            return self._cache[key]
        compiled = await self._compile_in_sandbox({"source": source, "language": language, "kind": kind}, name)
        if compiled.problem:
            place = f"{name}, line {compiled.line}" if compiled.line else name
            raise PieError(SCRIPT_ERROR, f"{compiled.problem} ({place})")
        self._cache[key] = compiled.code
        while len(self._cache) > 500 or sum(map(len, self._cache.values())) > _MAX_CACHED_CHARACTERS:
            self._cache.popitem(last=False)
        return compiled.code

    async def keep_warm(self) -> None:
        """A task that keeps the sandbox until it has been idle for a while. That saves loading the parsers."""
        try:
            while True:
                with trio.CancelScope() as self._idle_timer:
                    await trio.sleep_forever()
                async with self._lock:
                    await self._release()
        finally:
            self._idle_timer = None
            if not self._lock.locked():  # Otherwise the compilation under way releases it.
                await self._release()

    async def _compile_in_sandbox(self, request: dict[str, str], name: str) -> _Compiled:
        async with self._lock:
            try:
                sandbox = await self._open()
                output = await sandbox.step(_BUDGET_SECONDS, handler="compile", data=request, settle=False)
            except PieError as error:
                if error.code == STEP_TIMEOUT:
                    raise PieError(SCRIPT_ERROR, f"{name} took too long to compile. Make it simpler.") from None
                raise
            finally:
                if self._idle_timer and self._sandbox and self._sandbox.alive:
                    self._idle_timer.deadline = trio.current_time() + _IDLE_SECONDS
                else:
                    await self._release()
        return _Compiled.model_validate(output.messages[0].data)

    async def _open(self) -> Sandbox:
        if self._sandbox and self._sandbox.usable:
            return self._sandbox
        await self._release()
        if not _BUNDLE.exists():
            advice = "It is made when the package is built: install Pie Host again, or in a clone run `npm run build`."
            raise PieError(ErrorCode.INTERNAL, f"The script compiler's file {_BUNDLE} is missing. {advice}")
        sandbox = await self._held.enter_async_context(self._sandboxes.open())
        for file in _BUNDLE, Path(__file__).with_name("rewrite.js"), Path(__file__).with_suffix(".js"):
            await sandbox.load(file.read_text("utf-8"), f"pie:{file.name}", _BUDGET_SECONDS)
        self._sandbox = sandbox
        return sandbox

    async def _release(self) -> None:
        self._sandbox = None
        await self._held.aclose()
