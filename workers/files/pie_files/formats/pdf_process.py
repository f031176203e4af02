"""The child process that extracts a PDF's text."""

import io
import json
import sys

import pypdf

from pie_host_process.pipe_messages import Frame, ReplyPipe, read_frames

_MAX_PAGE_BYTES = 16 * 1024 * 1024
"""Of drawing commands, unpacked. They take about 50 times that to parse."""


def text_of_page(page: pypdf.PageObject) -> str:
    if (contents := page.get_contents()) is not None and len(contents.get_data()) > _MAX_PAGE_BYTES:
        return f"[This page is not read: its drawing is over the limit of {_MAX_PAGE_BYTES >> 20} MiB.]"
    return page.extract_text().strip() or "[This page has no text. It may be a scan.]"


def _extract(data: bytes, max_bytes: int) -> Frame:
    text = bytearray()
    try:
        for number, page in enumerate(pypdf.PdfReader(io.BytesIO(data)).pages, start=1):
            text += f"--- Page {number} ---\n{text_of_page(page)}\n".encode(errors="replace")
            if len(text) > max_bytes:
                return b'{"tooLong": true}', b""
    except Exception as error:
        return json.dumps({"error": f"{type(error).__name__}: {error}"[:4096]}).encode(), b""
    return b"{}", bytes(text)


if __name__ == "__main__":
    replies = ReplyPipe()
    for limit, pdf in read_frames(sys.stdin.buffer):
        replies.send(*_extract(pdf, int(limit)))
