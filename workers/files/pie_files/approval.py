"""A person's yes for one call of a tool that usually needs none."""

from pie_contracts import ErrorCode, PieError, Risk
from pie_contracts.files import Approve
from pie_sdk import Call, tool


@tool(risk=Risk.HIGH, read_only=True, primary=False)
async def files_approve(args: Approve) -> None:
    """The file and web tools ask the user through this when they must. Do not call it: by itself it allows nothing."""


async def get_approval(call: Call, request: Approve) -> None:
    """Returns once the kernel has let a high-risk call through, under whatever policy it has for those."""
    try:
        await call.call(files_approve.capability.name, request)
    except PieError as error:
        if error.code != ErrorCode.NOT_CONFIRMED:
            raise
        raise PieError(error.code, f"Did not {request.action}: {request.reason}. {error.message}") from None
