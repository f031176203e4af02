"""A third party's scripting worker. Its whole language is the name of one tool to call."""

from pie_contracts import PieError
from pie_sdk import Call, Worker, tool


async def _interpret(source: str, call: Call):
    try:
        return {"result": await call.call(source)}
    except PieError as error:
        return {"result": [error.code, error.message]}


@tool(runs_scripts=True)
async def macro_run(source: str, call: Call):
    return await _interpret(source, call)


@tool
async def macro_run_undeclared(source: str, call: Call):
    return await _interpret(source, call)


@tool(read_only=True)
async def author(call: Call):
    """Say who chose this call, as the kernel sees it."""
    return call._written_by


@tool(read_only=True)
async def vault():
    return "gold"


@tool(read_only=True)
async def crash():
    raise OSError("/a/private/path is full")


worker = Worker("macro", [macro_run, macro_run_undeclared, author, vault, crash])
