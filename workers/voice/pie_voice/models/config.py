"""Which model hears and which speaks: the `voice` part of models.json."""

import difflib
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field

from pie_contracts import Arguments, ErrorCode, JsonObject, Model, PieError
from pie_contracts.errors import did_you_mean
from pie_host_models.servers import Address, HeaderText, Server, key_from, parse_document, read_entry, read_models_text
from pie_host_project.home import pie_home
from pie_voice.models.local import LOCAL_MODELS, Task, require_libraries

_DEFAULTS: dict[Task, str] = {"transcription": "local/whisper-base", "speech": "local/piper-ljspeech"}


@dataclass(frozen=True)
class RemoteModel:
    """A model on a server, with the voice to ask it for."""

    server: Server
    model: str
    voice: str


class _Connection(Model):
    base_url: Address | None = None
    api_key: HeaderText | None = None
    api_key_env: str | None = None
    headers: dict[HeaderText, HeaderText] | None = None


class _Entry(_Connection, Arguments):
    """A misspelled field is an error here, since ignoring `baseUrl` or `profile` would change where audio goes."""

    model: str = Field(pattern=r"\S")
    profile: str | None = None
    voice: str = "alloy"


class _Section(Arguments):
    transcription: JsonObject | None = None
    speech: JsonObject | None = None


def choose(task: Task) -> RemoteModel | Path:
    """A server, or a model on this machine that is ready to be loaded. The file is read afresh each time."""
    path = pie_home() / "models.json"
    document = parse_document(read_models_text(path), path)
    if "voice" not in document and (near := difflib.get_close_matches("voice", document, cutoff=0.8)):
        raise PieError(ErrorCode.INVALID_FILE, f'{path} has "{near[0]}". Did you mean "voice"?')
    section = read_entry(_Section, document.get("voice") or {}, f"{path}, voice")
    where = f"{path}, voice.{task}"
    entry = read_entry(_Entry, getattr(section, task) or {"model": _DEFAULTS[task]}, where)
    connection: _Connection = entry
    if entry.profile is not None:
        if entry.model_fields_set & _Connection.model_fields.keys():
            raise PieError(ErrorCode.INVALID_FILE, f'{where}: give "profile" or an address and key, not both.')
        if entry.profile not in (profiles := document.get("profiles") or {}):
            hint = did_you_mean(entry.profile, profiles)
            raise PieError(ErrorCode.MODEL_NOT_FOUND, f'{where}: there is no profile "{entry.profile}".{hint}')
        where = f"{path}, profiles.{entry.profile}"
        connection = read_entry(_Connection, profiles[entry.profile], where)
    if not connection.base_url:
        if entry.profile is not None or entry.api_key or entry.api_key_env:
            raise PieError(ErrorCode.INVALID_FILE, f'{where}: "baseUrl" is missing.')
        return _local(task, entry.model, path.parent, where)
    key = connection.api_key or (connection.api_key_env and key_from(connection.api_key_env, where))
    headers = {name.lower(): value for name, value in (connection.headers or {}).items()}
    return RemoteModel(Server(connection.base_url, key, headers), entry.model, entry.voice)


def _local(task: Task, name: str, home: Path, where: str) -> Path:
    require_libraries(task)
    known = {reference: model for reference, model in LOCAL_MODELS.items() if model.task == task}
    if name in known:
        return known[name].location()
    path = home / Path(name).expanduser()
    # Without a tokenizer of its own, faster-whisper would download one unasked.
    needed = [path / "model.bin", path / "tokenizer.json"] if task == "transcription" else [path, Path(f"{path}.json")]
    if all(file.is_file() for file in needed):
        return path
    raise PieError(
        ErrorCode.MODEL_NOT_FOUND,
        f'{where}: there is no model "{name}". Use {", ".join(known)} or the path of your own, '
        'or add the "profile" or "baseUrl" of the server that has it.',
    )
