"""Values to bytes and back: msgpack on the bus, JSON at the edges and on disk.

Plain data passes through without pydantic, which takes longer to load than a short command takes to run.
"""

from __future__ import annotations

import base64
import contextlib
import json
import re
import reprlib
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

import msgpack

import pie_contracts
from pie_contracts.bus import shape
from pie_contracts.bus.limits import (
    MAX_BODY_BYTES,
    MAX_DEPTH,
    MAX_HEADER_BYTES,
    MAX_ID_CHARACTERS,
    MAX_VALUES,
    PROTOCOL_VERSION,
    WRAPPING_DEPTH,
)
from pie_contracts.errors import ErrorCode, PieError, explain

if TYPE_CHECKING:
    from pydantic import ValidationError

    from pie_contracts.bus.wire import Header, Kind
    from pie_contracts.model import JsonObject, Model

M = TypeVar("M", bound="Model")

_HEADER_PACKER = msgpack.Packer()

_SIMPLE_FIELD = rb'\s*"\w+"\s*:\s*(?:"[^"\\]*"|-?\d+|true|false|null)\s*'
_EDGE_BYTES = 1024


def _plain(value: object) -> Any:
    if isinstance(value, pie_contracts.Model):
        return value.wire()
    if isinstance(value, int):  # msgpack asks only about those that it cannot hold.
        raise OverflowError("an integer does not fit in 64 bits")
    import pydantic_core

    return pydantic_core.to_jsonable_python(value)


def pack(value: object) -> bytes:
    """One frame. The size is checked here because ZeroMQ answers an oversize frame by hanging up in silence."""
    try:
        frame: bytes = msgpack.packb(value, default=_plain)
    except (TypeError, ValueError, OverflowError) as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"This value cannot be sent: {error}.") from None
    if len(frame) > MAX_BODY_BYTES:
        raise PieError(
            ErrorCode.TOO_LARGE,
            f"A message of {len(frame):,} bytes is over the limit of {MAX_BODY_BYTES:,}. Send a file's path instead.",
        )
    return frame


def pack_header(header: Header) -> bytes:
    return _pack_fields(header.wire())


def header_about(call_id: str, kind: Kind, fields: JsonObject | None = None) -> bytes:
    """The header of a call or its answer, without the cost of a `Header`.

    `fields` are valid plain data, by their names on the wire. Those that are None are left out.
    """
    if len(call_id) > MAX_ID_CHARACTERS:  # The kernel makes some from what a session's file says.
        raise PieError(ErrorCode.BAD_MESSAGE, f"A call's id may have {MAX_ID_CHARACTERS} characters.")
    header = {"v": PROTOCOL_VERSION, "kind": kind, "id": call_id}
    if fields:
        for name, value in fields.items():
            if value is not None:
                header[name] = value
    return _pack_fields(header)


def _pack_fields(header: JsonObject) -> bytes:
    """As `pack`, without the cost of a new packer. A header is plain data, so packing one never lets go of the GIL."""
    try:
        frame: bytes = _HEADER_PACKER.pack(header)
    except ValueError as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"This header cannot be sent: {error}.") from None
    return frame


def _refuse_extension(code: int, _data: bytes) -> None:
    raise ValueError(f"extension type {code} is not part of the protocol")


def unpack(frame: bytes, what: str = "body", max_values: int | None = None) -> Any:
    """Without `max_values`, only for a frame that is ours or the kernel's."""
    try:
        if max_values:
            shape.check_frame(frame, max_values)
        # msgpack reads a timestamp without asking the hook, unless its length is refused.
        return msgpack.unpackb(frame, ext_hook=_refuse_extension, max_ext_len=0)
    except msgpack.StackError:
        raise shape.too_deep() from None
    except (ValueError, TypeError, OverflowError, msgpack.UnpackException) as error:
        cause = str(error) or type(error).__name__
        raise PieError(ErrorCode.BAD_MESSAGE, f"The {what} is not valid msgpack: {cause}.") from None


def unpack_body(frame: bytes, wrappers: int = WRAPPING_DEPTH) -> Any:
    """A peer's body, if it is within the limits of a message."""
    if len(frame) <= MAX_DEPTH:
        return unpack(frame)
    shape.check_depth(value := unpack(frame, "body", MAX_VALUES), wrappers)
    return value


def _validate(model: type[M], value: object, what: str) -> M:
    try:
        validated: M = model.__pydantic_validator__.validate_python(value)
    except ValueError as error:
        problem = explain(cast("ValidationError", error))
        raise PieError(ErrorCode.BAD_MESSAGE, f"The {what} is malformed: {problem}") from None
    return validated


def unpack_as(model: type[M], frame: bytes) -> M:
    return _validate(model, unpack_body(frame), f"{model.__name__.lower()} body")


@cache
def _header_model() -> type[Header]:
    from pie_contracts.bus.wire import Header

    return Header


def unpack_header(frame: bytes) -> Header:
    if len(frame) > MAX_HEADER_BYTES:
        raise PieError(ErrorCode.TOO_LARGE, f"A header may have {MAX_HEADER_BYTES:,} bytes. Put data in the body.")
    value = unpack(frame, "header", MAX_VALUES)
    if isinstance(value, dict) and value.get("v", PROTOCOL_VERSION) != PROTOCOL_VERSION:
        raise PieError(
            ErrorCode.UNSUPPORTED_VERSION,
            f"The message is in protocol version {reprlib.repr(value['v'])}, "
            f"and this side speaks version {PROTOCOL_VERSION}.",
        )
    return _validate(_header_model(), value, "header")


def _jsonable(value: object) -> Any:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else _plain(value)


@cache
def _encoder(indent: int | None, sort_keys: bool) -> json.JSONEncoder:
    return json.JSONEncoder(
        ensure_ascii=False,
        check_circular=False,
        allow_nan=False,
        default=_jsonable,
        indent=indent,
        sort_keys=sort_keys,
        separators=None if indent else (",", ":"),
    )


def to_json(value: object, *, indent: int | None = None, sort_keys: bool = False) -> str:
    """Strict JSON, with bytes as base64."""
    try:
        return _encoder(indent, sort_keys).encode(value)
    except (TypeError, ValueError, RecursionError) as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"This value cannot be written as JSON: {error}.") from None


def parse_json(text: str | bytes) -> Any:
    """Strict JSON. NaN, lone surrogates and bottomless nesting raise a ValueError that gives line and column."""
    import pydantic_core

    data = text if isinstance(text, bytes) else text.encode(errors="surrogatepass")
    return pydantic_core.from_json(data, allow_inf_nan=False)


def parse_message(text: bytes, wrappers: int = 0, max_values: int = MAX_VALUES) -> Any:
    """As `parse_json`, for what a client sent. Past the limits of a message it raises a `PieError`.

    The outermost `wrappers` levels are the protocol's own, and do not count towards the depth.
    """
    shape.check_text(text, max_values)
    try:
        value = parse_json(text)
    except ValueError as error:
        if str(error).startswith("recursion limit"):
            raise shape.too_deep() from None
        raise
    shape.check_depth(value, wrappers, finite=True)
    return value


def outline(text: bytes) -> JsonObject:
    """The simple fields at either end of a JSON object that was refused, by which to tell its sender which it was."""
    head = re.match(rb"\s*\{((?:%s,)*)" % _SIMPLE_FIELD, text[:_EDGE_BYTES])
    tail = re.search(rb"((?:,%s)*)\}\s*$" % _SIMPLE_FIELD, text[-_EDGE_BYTES:])
    fields: JsonObject = {}
    for found in filter(None, (head, head and tail)):
        with contextlib.suppress(ValueError):
            fields |= parse_json(b"{%s}" % found[1].strip(b","))
    return fields


def fingerprint(value: object) -> str:
    """Equal for equal data, whatever the order of its keys."""
    import hashlib

    return hashlib.sha256(to_json(value, sort_keys=True).encode()).hexdigest()[:32]
