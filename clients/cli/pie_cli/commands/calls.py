"""`piehost tool` and `piehost rpc`."""

import io
import json
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import click

from pie_cli.host_choice import HostChoice
from pie_cli.quick_client import QuickClient, quick_client
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_json, tell
from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.errors import envelope


def _text(data: str) -> str:
    if data != "-" and not data.startswith("@"):
        return data
    from pie_host_storage.user_files import decode_text, read_text

    if data == "-":
        return decode_text(io.FileIO(0, closefd=False).readall(), Path("stdin"))
    if (text := read_text(Path(data[1:]))) is None:
        raise PieError(ErrorCode.NOT_FOUND, f"There is no file {data[1:]}.")
    return text


def _refuse(constant: str) -> NoReturn:
    raise ValueError(constant)


def _arguments(data: str) -> Any:
    text = _text(data).strip() or "{}"
    if "\\ud" not in text.lower():  # Python's own parser is loaded already, but lets lone surrogates through.
        with suppress(ValueError, RecursionError):
            return json.loads(text, parse_constant=_refuse)
    try:
        return parse_json(text)
    except ValueError as error:
        advice = "If your shell removes the quotes, use --data @FILE."
        raise PieError(ErrorCode.BAD_MESSAGE, f"--data is not valid JSON: {error}. {advice}") from None


def _without_images(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_images(item) for item in value]
    if not isinstance(value, dict):
        return value
    if value.get("type") == "image" and isinstance(data := value.get("data"), str):
        return value | {"data": f"[{len(data):,} characters of base64, which --json prints]"}
    return {key: _without_images(item) for key, item in value.items()}


def _save_if_edited(client: QuickClient, name: str) -> None:
    """What runs after a command, such as a commit, expects its edits in the levels' files."""
    try:
        [capability] = client.call("manifest", {"name": name})["capabilities"]
        if not capability["readOnly"] and (capability["kind"] == "tool" or capability["ns"] in ("chat", "scene")):
            client.call("scene_save")
    except PieError as error:
        if error.code == ErrorCode.STORAGE_FAILED:  # The call itself succeeded, so the command does too.
            tell(error.message)


@subcommand("tool")
@click.argument("capability", metavar="NAME")
@click.option("--data", default="{}", metavar="JSON", help="The arguments: JSON, @FILE, or - for stdin.")
@click.option("--key", help="An idempotency key. The call runs at most once, however often you send it.")
def tool_command(capability: str, data: str, key: str | None, host: HostChoice, as_json: bool) -> None:
    """Call a capability and print its result. `tool` and `rpc` each reach any capability."""
    arguments = _arguments(data)
    with quick_client(host) as client:
        call_id, result = client.exchange(capability, arguments, key=key)
        _save_if_edited(client, capability)
    show_json(envelope(call_id, result) if as_json else _without_images(result))
    if isinstance(result, dict) and result.get("isError") is True:
        raise click.exceptions.Exit(1)


rpc_command = tool_command
