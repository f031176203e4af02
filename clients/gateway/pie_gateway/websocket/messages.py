"""A bus message as a WebSocket carries it: one JSON object with the header's fields, and `body`."""

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import pack, parse_message, to_json
from pie_contracts.bus.limits import WRAPPING_DEPTH
from pie_contracts.bus.wire import Header


def read_message(text: bytes, max_values: int) -> JsonObject:
    try:
        message = parse_message(text, 1 + WRAPPING_DEPTH, max_values)  # The kernel holds a call to less.
    except ValueError as error:
        raise PieError(ErrorCode.BAD_MESSAGE, f"The message is not valid JSON: {error}.") from None
    if not isinstance(message, dict):
        raise PieError(ErrorCode.BAD_MESSAGE, "A message is one JSON object: the header's fields, and `body`.")
    return message


def frames_of(message: JsonObject) -> tuple[bytes, bytes]:
    body = message.get("body")
    header = {key: value for key, value in message.items() if key != "body"}
    return pack(header), pack({} if body is None and message.get("kind") == "call" else body)


def token_in(hello: JsonObject) -> str:
    token = body.get("token") if isinstance(body := hello.get("body"), dict) else None
    return token if isinstance(token, str) else ""


def id_of(message: JsonObject, *kinds: str) -> str:
    """Its id if it is of one of these kinds, or none."""
    call_id = message.get("id")
    return call_id[:128] if isinstance(call_id, str) and message.get("kind") in kinds else ""


def error_text(call_id: str, error: PieError) -> str:
    return to_json(Header(kind="error", id=call_id).wire() | {"body": error.failure()})
