"""Which encoding a file is in. This is the one place where that is decided, and charset-normalizer decides it."""

import codecs
import io
import math
import re
from dataclasses import dataclass
from typing import BinaryIO

from pie_contracts import ErrorCode, PieError

# The code pages in which Windows saves "ANSI" text, and EUC-JP. Of two that fit as well, the earlier is taken.
_CODE_PAGES = (
    *("cp1252", "cp932", "gbk", "euc_kr", "cp950", "cp1251", "cp1250", "euc_jp"),
    *("cp1254", "cp1253", "cp1255", "cp1256", "cp874", "cp949", "gb18030"),
)
_WIDE = ("utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be")
_MAX_CHAOS = 0.2  # The library's own threshold for text.
_HEAD_BYTES = 8192
_SAMPLE_BYTES = 4096
_PIECE_BYTES = 1 << 20
_LINES = re.compile(r"[^\0\r\n]*[\r\n][^\0]*")
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
# It ends between characters: no byte below "0" is a part of another character, and none in UTF-8 begins with 80 to BF.
_REST_OF_LINE = re.compile(rb"[^\r\n]{1,300}[^\x00-/]{0,4000}[\x80-\xbf]{0,3}")


@dataclass(frozen=True)
class Charset:
    """How a file's text is stored as bytes."""

    encoding: str = "utf_8"
    """The name of Python's codec."""
    bom: bytes = b""
    guessed: bool = False
    """It is a code page, of which the bytes can give evidence but no proof."""
    rivals: tuple[str, ...] = ()
    """Code pages that fit as well, and would read it otherwise."""

    @property
    def name(self) -> str:
        return self.encoding.replace("_", "-")

    @property
    def lossless(self) -> str:
        """The error handler with which what is not valid is decoded, and encoded again as it was."""
        return "surrogatepass" if self.encoding in _WIDE else "surrogateescape"

    def decode(self, data: bytes, errors: str = "strict") -> str:
        return data.removeprefix(self.bom).decode(self.encoding, errors)

    def encode(self, text: str, errors: str = "strict") -> bytes:
        return self.bom + text.encode(self.encoding, errors)


UTF8 = Charset()


def charset_of(source: bytes | BinaryIO) -> Charset | None:
    """None if it is not text. What no encoding fits is UTF-8 with some invalid bytes. It moves a file's position."""
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    file.seek(0)
    head = file.read(_HEAD_BYTES)
    wide = b"\0" in head
    if not (sample := head if wide else _lines_beyond_ascii(file)):
        return UTF8  # Most files. It spares each start the library's import.
    from charset_normalizer import from_bytes, utils

    marked, bom = utils.identify_sig_or_bom(head)
    if marked and marked != "utf_7":  # That one's mark is ASCII, with which any text may begin.
        return Charset(next((each for each in _WIDE if "\ufeff".encode(each) == bom), marked), bom)
    candidates = _WIDE if wide else ("utf_8", *_CODE_PAGES)
    matches = from_bytes(
        sample,
        steps=1,
        chunk_size=len(sample),
        threshold=math.inf,  # Or it drops UTF-8 that is rich in symbols.
        cp_isolation=list(candidates),
        preemptive_behaviour=False,  # A file that mentions an encoding need not be in it.
    )
    # In our order, since the library's `best` breaks ties by the alphabet, and so reads Italian as Czech.
    fits = {each: match for each in candidates for match in matches if each in match.could_be_from_charset}
    texts = {each: match for each, match in fits.items() if match.chaos < _MAX_CHAOS}
    if wide:
        return next((Charset(each) for each, match in texts.items() if _LINES.fullmatch(str(match))), None)
    if "utf_8" in fits or not texts:
        return UTF8
    best = min(texts, key=texts.__getitem__)
    rivals = (each for each, match in texts.items() if match is not texts[best] and not texts[best] < match)
    return Charset(best, guessed=True, rivals=tuple(rivals))


def _lines_beyond_ascii(file: BinaryIO) -> bytes:
    """The first few. Left to sample a file itself, the library would miss the one comment that tells."""
    file.seek(0)
    while (window := file.read(_PIECE_BYTES)).isascii():
        if not window:
            return b""
    limit, sample, position = len(window), b"", 0
    window += file.read(_HEAD_BYTES)
    while len(sample) < _SAMPLE_BYTES and (first := _NOT_ASCII.search(window, position, limit)):
        before = re.split(rb"[\r\n]", window[max(position, first.start() - 100) : first.start()])[-1]
        rest = _REST_OF_LINE.match(window, first.start())
        assert rest
        sample, position = sample + before + rest[0] + b"\n", rest.end()
    return sample


def named_charset(name: str, data: bytes) -> Charset:
    """The encoding that a caller names, for a file that begins with `data`. It has the BOM that the file has."""
    from charset_normalizer import constant, utils

    encoding = utils.iana_name(name, strict=False)
    if encoding == "utf_8_sig":
        return Charset(bom=codecs.BOM_UTF8)
    if encoding not in constant.IANA_SUPPORTED:
        message = f'There is no encoding "{name}". Give one such as utf-8, utf-16, cp1252 or shift-jis.'
        raise PieError(ErrorCode.INVALID_ARGUMENTS, message)
    if (found := charset_of(data[:4])) and found.bom and found.encoding.startswith(encoding):
        return found
    if f"{encoding}_le" in _WIDE:
        return Charset(f"{encoding}_le", "\ufeff".encode(f"{encoding}_le"))
    return Charset(encoding)
