"""What scripts, mods and playtests share."""

import trio

from pie_contracts import JsonObject
from pie_contracts.workers.mods import Budgets
from pie_host_javascript.compiler import CodeKind, Compiler
from pie_host_javascript.sandbox import SandboxPool
from pie_host_project.files.imports import read_import
from pie_sdk import Context


class Resources:
    """The worker's one sandbox pool and compiler. Its `context` and `nursery` are set when the worker starts."""

    context: Context
    nursery: trio.Nursery

    def __init__(self) -> None:
        self.sandboxes = SandboxPool()
        self.compiler = Compiler(self.sandboxes)
        self.budgets = Budgets()
        """Of every mod."""

    async def compile_mod(self, source: str, name: str) -> str:
        return await self.compile(source, name, "script")

    async def compile(self, source: str, name: str, kind: CodeKind = "module") -> str:
        """With the files of the project that it imports."""
        return await self.compiler.compile(source, name, kind, self.read_import)

    async def read_import(self, importer: str, specifier: str) -> tuple[str, str]:
        return read_import(self.context.project, importer, specifier)

    def change_budgets(self, changes: JsonObject) -> Budgets:
        self.budgets = Budgets.model_validate(dict(self.budgets) | changes)
        return self.budgets
