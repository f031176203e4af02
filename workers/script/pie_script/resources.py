"""What scripts, mods and playtests share."""

import trio

from pie_contracts import JsonObject
from pie_contracts.workers.mods import Budgets
from pie_host_javascript.compiler import Compiler
from pie_host_javascript.sandbox import SandboxPool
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
        return await self.compiler.compile(source, name, "script")

    def change_budgets(self, changes: JsonObject) -> Budgets:
        self.budgets = Budgets.model_validate(dict(self.budgets) | changes)
        return self.budgets
