"""The text of a PDF. A child process extracts it: that can be killed, and gives its memory back."""

import io
import sys


def is_pdf(head: bytes) -> bool:
    return head.startswith(b"%PDF-")


async def pdf_text(data: bytes, name: str) -> str:
    import trio  # The child runs this file too, and needs neither.

    from pie_contracts import ErrorCode, PieError

    command = [sys.executable, "-P", "-X", "utf8", __file__]
    done = await trio.run_process(command, stdin=data, capture_stdout=True, capture_stderr=True, check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise PieError(ErrorCode.INVALID_FILE, f"{name} is a damaged or locked PDF ({reason}). Ask for another copy.")
    return done.stdout.decode()


def _main() -> None:
    import pypdf

    for number, page in enumerate(pypdf.PdfReader(io.BytesIO(sys.stdin.buffer.read())).pages, start=1):
        text = page.extract_text().strip() or "[This page has no text. It may be a scan.]"
        sys.stdout.buffer.write(f"--- Page {number} ---\n{text}\n".encode(errors="replace"))


if __name__ == "__main__":
    _main()
