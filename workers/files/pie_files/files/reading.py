"""Reading a file: text, an image or a PDF."""

import hashlib
import io
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import trio

from pie_contracts import Category, ErrorCode, PieError
from pie_contracts.agent.messages import Text
from pie_contracts.wording import counted
from pie_contracts.workers.files import FileContent, ReadFile
from pie_files.access.overlay import Overlay
from pie_files.access.roots import ResolvedPath, Roots
from pie_files.access.secret_reads import confirm_read
from pie_files.files.checks import check_size, opening, regular_size
from pie_files.formats.images import MAX_IMAGE_BYTES, image, image_type
from pie_files.formats.pdf import is_pdf, pdf_text
from pie_files.formats.text import TextPage, page
from pie_host_project.files.read_tracking import END, SeenFiles, is_for_a_model
from pie_host_storage.charsets import UTF8, Charset, charset_of, named_charset
from pie_sdk import Call, tool

T = TypeVar("T")

MAX_WRITTEN_BYTES = 64 * 1024 * 1024
_MAX_PDF_BYTES = 100_000_000
_MAX_INLINE_BYTES = 256 * 1024


class ReadTools:
    """The `read_file` tool."""

    roots: Roots
    seen: SeenFiles
    overlay: Overlay

    @tool(read_only=True, category=Category.PROJECT_READ, timeout=120, rare_arguments=["root", "encoding"])
    async def read_file(self, args: ReadFile, call: Call) -> FileContent:
        """Read a text file, an image (PNG, JPEG, GIF, WebP) or a PDF. Text comes 2000 lines or 50 KiB at a time."""
        place = self.roots.locate(args.path, args.root, call.stamp)
        await confirm_read(place, call)
        place = self.overlay.top(place, call.stamp)
        digest = await self._digest(place, call)  # First, so that a save during the read counts as unseen.
        with opening(place):
            size = regular_size(place)
            with place.path.open("rb") as file:
                head = file.read(8192)
            if b"\0" in head and not charset_of(head):  # A binary file has no pages, so one read sees all of it.
                self.seen.note_read(call, place.path, digest)
            if mime_type := image_type(head):
                with place.path.open("rb") as file:
                    picture = image(file.read(MAX_IMAGE_BYTES + 1), mime_type, args.path)
                caption = Text(text=f"{args.path} ({mime_type})")
                return FileContent(content=[caption, picture], summary=f"Read the image {args.path}", path=args.path)
            if is_pdf(head):
                check_size(args.path, size, _MAX_PDF_BYTES, "Split it first.")
                text = await pdf_text(await trio.Path(place.path).read_bytes(), args.path)
                found, charset = page(io.StringIO(text), args.offset, args.limit), UTF8
            else:
                found, charset = await _run_by_size(size, lambda: _text_page(place.path, head, args))
        end = args.offset + found.whole_lines
        self.seen.note_read(call, place.path, digest, (args.offset, END if end > found.total_lines else end))
        return FileContent(
            content=[Text(text=found.text or "[The file is empty.]"), *_encoding_note(found, charset)],
            summary=f"Read {'part of ' if found.truncated else ''}{args.path} ({counted(found.total_lines, 'line')})",
            path=args.path,
            truncated=found.truncated,
            total_lines=found.total_lines,
            next_offset=found.next_offset,
            encoding=None if charset.encoding == UTF8.encoding else charset.name,
        )

    async def _digest(self, place: ResolvedPath, call: Call) -> str | None:
        """None if there is no need of one. A model that finds no file has seen that it is gone."""

        def digest() -> str:
            with place.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()

        if not is_for_a_model(call):
            return None
        with opening(place):
            if not place.path.exists():
                self.seen.note_read(call, place.path, None)
            return await _run_by_size(size, digest) if (size := regular_size(place)) <= MAX_WRITTEN_BYTES else None


async def _run_by_size(size: int, work: Callable[[], T]) -> T:
    """A thread would take longer than the work on a small file."""
    return work() if size <= _MAX_INLINE_BYTES else await trio.to_thread.run_sync(work, abandon_on_cancel=True)


def _text_page(path: Path, head: bytes, args: ReadFile) -> tuple[TextPage, Charset]:
    with path.open("rb") as file:
        if not (charset := named_charset(args.encoding, head) if args.encoding else charset_of(file)):
            raise PieError(ErrorCode.INVALID_FILE, f"{args.path} is not text, an image or a PDF. Look at it with bash.")
        file.seek(len(charset.bom) if head.startswith(charset.bom) else 0)
        with io.TextIOWrapper(file, charset.encoding, errors="replace") as source:
            return page(source, args.offset, args.limit), charset


def _encoding_note(found: TextPage, charset: Charset) -> list[Text]:
    """A part of its own, since a program may take the first part for the file's text."""
    if "\ufffd" in found.text:
        return [Text(text=f"[U+FFFD may stand for bytes that are not {charset.name}. Try another `encoding`.]")]
    if others := " or ".join(Charset(each).name for each in charset.rivals[:3]):
        return [Text(text=f"[Read as {charset.name}, a guess. If it reads wrong, give `encoding`, such as {others}.]")]
    return []
