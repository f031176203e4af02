"""`piehost tool` and `piehost rpc`."""

import io
from pathlib import Path
from typing import Any

import click
import trio

from pie_cli.hosts import HostChoice, running_host, save_levels
from pie_cli.subcommand import subcommand
from pie_cli.terminal import show_json, tell
from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.errors import envelope
from pie_contracts.host.catalog import Manifest
from pie_host_storage.user_files import decode_text, read_text
from pie_sdk import Client
from pie_sdk.client import peer_of


async def _arguments(data: str) -> Any:
    text: str | None = data
    if data == "-":
        text = decode_text(
            await trio.to_thread.run_sync(io.FileIO(0, closefd=False).readall, abandon_on_cancel=True), Path("stdin")
        )
    elif data.startswith("@"):
        text = read_text(Path(data[1:]))
    if text is None:
        raise PieError(ErrorCode.NOT_FOUND, f"There is no file {data[1:]}.")
    try:
        return parse_json(text.strip() or "{}")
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


async def _save_if_edited(client: Client, name: str) -> None:
    try:
        [capability] = Manifest.model_validate(await client.call("manifest", {"name": name})).capabilities
        if not capability.read_only and (capability.kind == "tool" or capability.ns in ("chat", "scene")):
            await save_levels(client)
    except PieError as error:
        if error.code == ErrorCode.STORAGE_FAILED:  # The call itself succeeded, so the command does too.
            tell(error.message)


@subcommand("tool")
@click.argument("capability", metavar="NAME")
@click.option("--data", default="{}", metavar="JSON", help="The arguments: JSON, @FILE, or - for stdin.")
@click.option("--key", help="An idempotency key. The call runs at most once, however often you send it.")
async def tool_command(capability: str, data: str, key: str | None, host: HostChoice, as_json: bool) -> None:
    """Call a capability and print its result. `tool` and `rpc` each reach any capability."""
    arguments = await _arguments(data)
    async with running_host(host) as client:
        reply = await peer_of(client).exchange(capability, arguments, key=key)
        result = reply.unwrap()
        await _save_if_edited(client, capability)
    show_json(envelope(reply.call_id, result) if as_json else _without_images(result))
    if isinstance(result, dict) and result.get("isError") is True:
        raise click.exceptions.Exit(1)


rpc_command = tool_command
