"""The echo tool as a Pie Host worker."""

from pie_contracts import Arguments
from pie_sdk import Worker, tool


class Echo(Arguments):
    text: str
    position: list[float]


@tool(read_only=True)
async def echo(args: Echo) -> Echo:
    """Give the arguments back."""
    return args


worker = Worker("echo", [echo])
