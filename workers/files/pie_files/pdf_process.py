"""The child process that extracts a PDF's text, from stdin to stdout."""

import io
import sys

import pypdf

_MAX_PAGE_BYTES = 16 * 1024 * 1024
"""Of drawing commands, unpacked. They take about 50 times that to parse."""


def text_of_page(page: pypdf.PageObject) -> str:
    if (contents := page.get_contents()) is not None and len(contents.get_data()) > _MAX_PAGE_BYTES:
        return f"[This page is not read: its drawing is over the limit of {_MAX_PAGE_BYTES >> 20} MiB.]"
    return page.extract_text().strip() or "[This page has no text. It may be a scan.]"


if __name__ == "__main__":
    for number, page in enumerate(pypdf.PdfReader(io.BytesIO(sys.stdin.buffer.read())).pages, start=1):
        sys.stdout.buffer.write(f"--- Page {number} ---\n{text_of_page(page)}\n".encode(errors="replace"))
