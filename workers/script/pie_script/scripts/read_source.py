"""Reading a whole source file through `read_file`, so that the caller's roots apply."""

from pie_contracts import ErrorCode, PieError
from pie_contracts.agent.messages import Text
from pie_contracts.workers.files import FileContent, ReadFile
from pie_host_javascript.compiler import MAX_SOURCE_CHARACTERS
from pie_sdk import Call
from pie_sdk.bus.delegation import Delegate


async def read_source(call: Call | Delegate, path: str) -> str:
    source = ""
    offset: int | None = 1
    while offset:
        page = FileContent.model_validate(await call.call("read_file", ReadFile(path=path, offset=offset)))
        if page.total_lines is None:
            raise PieError(ErrorCode.INVALID_FILE, f"{path} is not JavaScript or TypeScript.")
        text = next(block.text for block in page.content if isinstance(block, Text)) if page.total_lines else ""
        if page.truncated:
            text, _, note = text.rpartition("\n\n[")
            if note.startswith(f"Line {offset} is cut"):
                raise PieError(ErrorCode.TOO_LARGE, f"Line {offset} of {path} is too long to read. Break it up.")
            text += "\n"
        source, offset = source + text, page.next_offset
        if len(source) > MAX_SOURCE_CHARACTERS:
            raise PieError(ErrorCode.TOO_LARGE, f"{path} has more than {MAX_SOURCE_CHARACTERS:,} characters.")
    return source
