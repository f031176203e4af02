"""Reading a file: text, an image or a PDF."""

import base64
import contextlib
import hashlib
import io
import os
import re
import stat
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import trio

from pie_contracts import Category, ErrorCode, PieError
from pie_contracts.agent.messages import Image, Text
from pie_contracts.errors import did_you_mean
from pie_contracts.wording import counted
from pie_contracts.workers.files import FileContent, ReadFile
from pie_files.overlay import Overlay
from pie_files.pdf import is_pdf, pdf_text
from pie_files.roots import Place, Roots
from pie_files.secret_reads import confirm_read
from pie_files.text import Page, page
from pie_host_project.files.read_tracking import END, SeenFiles, is_for_a_model
from pie_host_storage.charsets import UTF8, Charset, charset_of, named_charset
from pie_host_storage.images import pixel_size
from pie_sdk import Call, tool

T = TypeVar("T")

MAX_WRITTEN_BYTES = 64 * 1024 * 1024
_IMAGES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_MAX_IMAGE_BYTES = 3_750_000  # Providers refuse more than 5 MB of base64, and then every later request too.
_MAX_IMAGE_SIDE = 8000  # Likewise.
_MAX_PDF_BYTES = 100_000_000
_QUICK_BYTES = 256 * 1024


class Reading:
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
            if b"\0" in head and not charset_of(head):  # It has no lines, so one look is all that a model can have.
                self.seen.note_read(call, place.path, digest)
            if mime_type := image_type(head):
                with place.path.open("rb") as file:
                    picture = image(file.read(_MAX_IMAGE_BYTES + 1), mime_type, args.path)
                caption = Text(text=f"{args.path} ({mime_type})")
                return FileContent(content=[caption, picture], summary=f"Read the image {args.path}", path=args.path)
            if is_pdf(head):
                check_size(args.path, size, _MAX_PDF_BYTES, "Split it first.")
                text = await pdf_text(await trio.Path(place.path).read_bytes(), args.path)
                found, charset = page(io.StringIO(text), args.offset, args.limit), UTF8
            else:
                found, charset = await _for_size(size, lambda: _text_page(place.path, head, args))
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

    async def _digest(self, place: Place, call: Call) -> str | None:
        """None if there is no need of one. A model that finds no file has seen that it is gone."""

        def digest() -> str:
            with place.path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()

        if not is_for_a_model(call):
            return None
        with opening(place):
            if not place.path.exists():
                self.seen.note_read(call, place.path, None)
            return await _for_size(size, digest) if (size := regular_size(place)) <= MAX_WRITTEN_BYTES else None


async def _for_size(size: int, work: Callable[[], T]) -> T:
    """A thread would take longer than the work on a small file."""
    return work() if size <= _QUICK_BYTES else await trio.to_thread.run_sync(work, abandon_on_cancel=True)


def _text_page(path: Path, head: bytes, args: ReadFile) -> tuple[Page, Charset]:
    with path.open("rb") as file:
        if not (charset := named_charset(args.encoding, head) if args.encoding else charset_of(file)):
            raise PieError(ErrorCode.INVALID_FILE, f"{args.path} is not text, an image or a PDF. Look at it with bash.")
        file.seek(len(charset.bom) if head.startswith(charset.bom) else 0)
        with io.TextIOWrapper(file, charset.encoding, errors="replace") as source:
            return page(source, args.offset, args.limit), charset


def _encoding_note(found: Page, charset: Charset) -> list[Text]:
    """A part of its own, since a program may take the first part for the file's text."""
    if "\ufffd" in found.text:
        return [Text(text=f"[U+FFFD may stand for bytes that are not {charset.name}. Try another `encoding`.]")]
    if others := " or ".join(Charset(each).name for each in charset.rivals[:3]):
        return [Text(text=f"[Read as {charset.name}, a guess. If it reads wrong, give `encoding`, such as {others}.]")]
    return []


def image_type(head: bytes) -> str | None:
    return next((mime_type for mime_type, magic in _IMAGES.items() if re.match(magic, head)), None)


def image(data: bytes, mime_type: str, name: str) -> Image:
    advice = "Make a smaller copy and read that."
    check_size(name, len(data), _MAX_IMAGE_BYTES, advice)
    if (side := max(pixel_size(data, mime_type) or [0])) > _MAX_IMAGE_SIDE:
        message = f"{name} has {side:,} pixels on a side, and the limit is {_MAX_IMAGE_SIDE:,}. {advice}"
        raise PieError(ErrorCode.TOO_LARGE, message)
    return Image(data=base64.b64encode(data).decode(), mime_type=mime_type)


def check_size(name: str, size: int, most: int, advice: str) -> None:
    if size > most:
        raise PieError(ErrorCode.TOO_LARGE, f"{name} is larger than {most:,} bytes. {advice}")


def regular_size(place: Place) -> int:
    """Opening a pipe or a device could wait for ever."""
    status = place.path.stat()
    if stat.S_ISDIR(status.st_mode):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{place.given} is a folder. See its files with list_dir.")
    if not stat.S_ISREG(status.st_mode):
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{place.given} is a pipe or a device. Give an ordinary file.")
    return status.st_size


@contextlib.contextmanager
def opening(place: Place) -> Iterator[None]:
    """Turn the operating system's refusal into an error that names the file."""
    try:
        yield
    except FileNotFoundError:
        advice = ""
        if place.path != place.root.path:
            with contextlib.suppress(OSError):
                advice = did_you_mean(place.path.name, os.listdir(place.path.parent)[:2000])  # noqa: PTH208
        message = f'There is no {place.given} in the root "{place.root.name}".{advice or " Look with list_dir."}'
        raise PieError(ErrorCode.NOT_FOUND, message) from None
    except OSError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"Cannot read {place.given}: {error.strerror}.") from None
