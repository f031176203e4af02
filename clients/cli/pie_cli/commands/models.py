"""`piehost model`."""

import signal
import sys
from pathlib import Path

import click

from pie_cli.downloads import ensure_model, get_model, make_ready, make_voice_ready, shown_size
from pie_cli.hosts import model_reference, private_host
from pie_cli.subcommand import shared_options, subcommand
from pie_cli.terminal import show, show_json, show_outcome, show_table, tell
from pie_cli.terminal_input import read_line
from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.llm import AddModel, ChooseModel, Connect, Discovered, ModelInfo, ModelList, ModelTest
from pie_contracts.workers.voice import VoiceModel
from pie_sdk import Client

_VOICE_MODELS = ("local/whisper", "local/piper")


@shared_options
@click.group("model", invoke_without_command=True)
@click.pass_context
def model_command(context: click.Context, project: Path | None, as_json: bool, yes: bool) -> None:
    """List, add, test and download models. No host need be running."""
    # An option means the same before the subcommand as after it.
    given = {name: value for name, value in context.params.items() if value}
    context.default_map = dict.fromkeys(model_command.commands, given)
    if not context.invoked_subcommand:
        context.invoke(_list, project=project, as_json=as_json)


@subcommand("list", model_command)
async def _list(project: Path | None, as_json: bool) -> None:
    """List the models. A star marks the default."""
    async with private_host(["llm"], project) as client:
        listed = ModelList.model_validate(await client.call("model_list"))
    if as_json:
        show_json(listed)
        return
    rows = [
        (
            f"{'*' if info.reference == listed.default else ' '} {info.reference}",
            info.name,
            _abilities(info),
            info.base_url
            or (f"to download, {shown_size(info.download.size_bytes)}" if info.download else "this machine"),
        )
        for info in listed.models
    ]
    show_table(("  MODEL", "NAME", "ABILITIES", "WHERE"), rows)
    for problem in listed.problems:
        tell(problem)
    if not listed.default and any(not info.download for info in listed.models):
        tell("Choose another default with `piehost model default MODEL`.")
    elif not listed.default:
        tell("Add a provider with `piehost model add`, or get a local model with `piehost model download`.")


def _abilities(info: ModelInfo) -> str:
    able = {"pictures": "image" in info.input, "thinking": info.reasoning, "compact mode": info.compact}
    return ", ".join([f"{info.context_window:,} tokens", *(name for name, has in able.items() if has)])


@subcommand("add", model_command)
@click.argument("preset", required=False)
@click.argument("model_id", metavar="[ID]", required=False)
@click.option("--name", help="The profile's name. Without it, the preset's.")
@click.option("--base-url", help="The API's address, such as http://127.0.0.1:1234/v1.")
@click.option("--key-env", metavar="VARIABLE", help="Read the key from this variable whenever a host starts.")
@click.option("--key-stdin", is_flag=True, help="Take a key from stdin, even if the profile needs none or has one.")
@click.option("--default", "make_default", is_flag=True, help="Make it the default model.")
async def _add(
    preset: str | None,
    model_id: str | None,
    name: str | None,
    base_url: str | None,
    key_env: str | None,
    key_stdin: bool,
    make_default: bool,
    project: Path | None,
    as_json: bool,
) -> None:
    """Add a provider's model. With no PRESET it lists the presets, and with no ID it asks the server for them."""
    async with private_host(["llm"], project) as client:
        listed = ModelList.model_validate(await client.call("model_list"))
        if not preset:
            _show_presets(listed, as_json=as_json)
            return
        name = name or preset
        needs_key = any(each.name == preset and each.needs_key for each in listed.presets)
        is_new = all(info.provider != name for info in listed.models)
        key = await _read_key(name) if key_stdin or (needs_key and is_new and not key_env) else None
        connect = Connect(preset=preset, profile=name, base_url=base_url, api_key=key, api_key_env=key_env)
        model_id = (model_id or await _choose_id(client, connect)).strip()
        addition = AddModel(**dict(connect), id=model_id, make_default=make_default)
        listed = ModelList.model_validate(await client.call("model_add", addition))
    if as_json:
        show_json(listed)
        return
    show(f"Added {name}/{model_id} to {listed.path}. Try it with `piehost model test {name}/{model_id}`.")
    for info in listed.models:
        if info.reference == f"{name}/{model_id}":
            show(f"It has {_abilities(info)}. {info.note or ''}".strip())
    for problem in listed.problems:
        tell(problem)


def _show_presets(listed: ModelList, *, as_json: bool) -> None:
    if as_json:
        show_json({"presets": listed.presets})
    else:
        show_table(("PRESET", "PROVIDER", "ADDRESS"), [(p.name, p.title, p.base_url) for p in listed.presets])
        tell("Add one with `piehost model add PRESET [ID]`.")


async def _read_key(profile: str) -> str:
    key = _prompt_hidden(f"The key for {profile}") if sys.stdin.isatty() else await read_line()
    if not key:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, "No key was given. Send it on stdin, or use --key-env.")
    return key


def _prompt_hidden(question: str) -> str:
    """On this thread, with Ctrl-C raising as usual, so that the terminal's echo is always turned back on."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return str(click.prompt(question, hide_input=True, err=True))
    finally:
        signal.signal(signal.SIGINT, handler)


async def _choose_id(client: Client, connect: Connect) -> str:
    ids = Discovered.model_validate(await client.call("model_discover", connect)).ids
    if len(ids) == 1:
        return ids[0]
    if ids:
        tell("\n".join(ids))
        if sys.stdin.isatty():  # Not as the prompt of `read_line`, which would discard an id that was typed ahead.
            click.echo("Which model? ", err=True, nl=False)
    if not (ids and (answer := await read_line())):
        message = f"The server lists {len(ids)} models. Name one: `piehost model add {connect.preset} ID`."
        raise PieError(ErrorCode.INVALID_ARGUMENTS, message, {"ids": ids})
    return answer


@subcommand("default", model_command)
@click.argument("model")
async def _default(model: str, project: Path | None, as_json: bool) -> None:
    """Choose the model for prompts that name none."""
    async with private_host(["llm"], project) as client:
        info = ModelInfo.model_validate(await client.call("model_set_default", {"model": model_reference(model)}))
    show_outcome(info, f"The default model is {info.reference}.", as_json=as_json)


@subcommand("test", model_command)
@click.argument("model", required=False)
async def _test(model: str | None, project: Path | None, yes: bool, as_json: bool) -> None:
    """Make one real request. Exits with 1 unless the model answers it with a tool call."""
    async with private_host(["llm"], project) as client:
        reference = await ensure_model(client, model_reference(model), yes=yes)
        test = ModelTest.model_validate(await client.call("model_test", ChooseModel(model=reference)))
    verdict = "and called the tool." if test.calls_tools else f"but did not call the tool. It said: {test.text:.200}"
    show_outcome(test, f"{test.model} answered in {test.seconds:g} s, {verdict}", as_json=as_json)
    if not test.calls_tools:
        sys.exit(1)


@subcommand("download", model_command)
@click.argument("model", required=False)
async def _download_command(model: str | None, project: Path | None, yes: bool, as_json: bool) -> None:
    """Download local/small, local/default or local/tiny: by default, the one that fits this machine.

    For voice, there are local/whisper-base and local/piper-ljspeech.
    """
    info: ModelInfo | VoiceModel
    if model and model.startswith(_VOICE_MODELS):
        async with private_host(["voice"], project) as client:
            info = await make_voice_ready(client, model, yes=yes)
    else:
        async with private_host(["llm"], project) as client:
            model = model or ModelList.model_validate(await client.call("model_list")).recommended
            info = await make_ready(client, await get_model(client, model_reference(model)), yes=yes)
    show_outcome(info, f"{info.reference} is ready.", as_json=as_json)
