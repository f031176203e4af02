"""What models.json means. Each entry stands alone: a bad one is a problem to report, and the others still work."""

import difflib
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, TypeVar
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PositiveInt, ValidationError

from pie_contracts import ErrorCode, Model, PieError
from pie_contracts.codec import parse_json
from pie_contracts.errors import explain
from pie_contracts.llm import ModelInfo, ThinkingLevel
from pie_contracts.messages import Cost
from pie_contracts.model import JsonObject
from pie_llm.endpoint import APIS, COMPLETIONS, LEVELS, Compat, Endpoint, Server, TransportName
from pie_llm.presets import compat_at
from pie_sdk.storage import check_version

VERSION = 1

M = TypeVar("M", bound=Model)


def _header_safe(value: str) -> str:
    if not re.fullmatch(r"[ -~]*", value := value.strip()):
        raise ValueError("it may hold only printable ASCII, on one line")
    return value


def _address(value: str) -> str:
    try:
        url = urlsplit(value := value.strip())
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return value
    except ValueError:
        pass  # Its message quotes the address, which may hold a key.
    raise ValueError("it must be an address such as https://example.com/v1")


_HeaderText = Annotated[str, AfterValidator(_header_safe)]
_Address = Annotated[str, AfterValidator(_address)]


class _Settings(Model):
    """What a profile and a model may both have."""

    api: str | None = None
    transport: TransportName | None = None
    api_key_env: str | None = None
    headers: dict[_HeaderText, _HeaderText] | None = None
    compat: Compat | None = None


class _ModelEntry(_Settings):
    id: str = Field(pattern=r"\S")
    name: str | None = None
    reasoning: bool | None = None
    thinking_level_map: dict[ThinkingLevel, str | None] | None = None
    input: list[str] | None = None
    cost: Cost | None = None
    context_window: PositiveInt | None = None
    max_tokens: PositiveInt | None = None


class _Profile(_Settings):
    base_url: _Address
    api_key: _HeaderText | None = None
    endpoints: dict[str, _Address] | None = None
    models: list[Any]


class _Defaults(Model):
    provider: str | None = None
    model_id: str | None = None


class _File(Model):
    profiles: JsonObject | None = None
    defaults: _Defaults | None = None


@dataclass
class Profiles:
    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    """By reference, in the file's order."""
    problems: dict[str, PieError] = field(default_factory=dict)
    """By the reference of a model, or by the name of a profile."""
    default_provider: str | None = None
    default_id: str | None = None


def parse_document(text: str | None, path: Path) -> JsonObject:
    """The file as plain data, if it is sound as a whole."""
    if not text or text.isspace():
        return {}
    try:
        document = parse_json(text)
    except ValueError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{path} is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise PieError(ErrorCode.INVALID_FILE, f'{path} must hold an object such as {{"profiles": {{}}}}.')
    check_version(path, document.get("version", VERSION), VERSION)
    if "providers" in document:
        advice = 'Rename it to "profiles", and name a key\'s environment variable with "apiKeyEnv".'
        raise PieError(ErrorCode.INVALID_FILE, f'{path} has "providers", which is Pi\'s format. {advice}')
    if "profiles" not in document and (near := difflib.get_close_matches("profiles", document, cutoff=0.8)):
        raise PieError(ErrorCode.INVALID_FILE, f'{path} has "{near[0]}". Did you mean "profiles"?')
    _validate(_File, document, str(path))
    return document


def read_profiles(document: JsonObject, path: Path) -> Profiles:
    file = _validate(_File, document, str(path))
    defaults = file.defaults or _Defaults()
    found = Profiles(default_provider=defaults.provider, default_id=defaults.model_id)
    for name, settings in (file.profiles or {}).items():
        where = f"{path}, profiles.{name}"
        try:
            profile = _read_profile(name, settings, where)
            if not profile.models:
                raise PieError(ErrorCode.INVALID_FILE, f'{where}: "models" is empty. Add one, as {{"id": "..."}}.')
        except PieError as error:
            found.problems[name] = error
            continue
        for number, entry in enumerate(profile.models):
            reference = f"{name}/{entry.get('id', number) if isinstance(entry, dict) else entry}"
            try:
                found.endpoints[reference] = _endpoint(name, profile, entry, f"{where}.models[{number}]")
            except PieError as error:
                found.problems[reference] = error
    return found


def server_of(name: str, settings: JsonObject) -> tuple[Server, str]:
    """How to reach a profile, whichever models it has, and in which API."""
    where = f'The profile "{name}"'
    profile = _read_profile(name, settings, where)
    api = _api(profile, _Settings(), where)
    return _server(profile, _Settings(), api, where), api


def check_profile(name: str, settings: JsonObject) -> None:
    _read_profile(name, settings, f'The profile "{name}"')


def _validate(shape: type[M], value: object, where: str) -> M:
    if not isinstance(value, dict):
        raise PieError(ErrorCode.INVALID_FILE, f"{where}: this must be an object, in braces.")
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        raise PieError(ErrorCode.INVALID_FILE, f"{where}: {explain(error)}") from None


def _read_profile(name: str, settings: object, where: str) -> _Profile:
    if not name or "/" in name:
        raise PieError(ErrorCode.INVALID_FILE, f"{where}: a profile needs a name with no slash in it.")
    return _validate(_Profile, settings, where)


def _api(profile: _Profile, model: _Settings, where: str) -> str:
    if (api := model.api or profile.api or COMPLETIONS) not in APIS:
        raise PieError(ErrorCode.INVALID_FILE, f'{where}: the api "{api}" is not supported. Use {" or ".join(APIS)}.')
    return api


def _thinking_levels(model: _ModelEntry) -> list[ThinkingLevel]:
    """A null in the map takes a level away, and the highest two exist only if the map names them."""
    names = {"xhigh": None, "max": None} | {
        str(level): name for level, name in (model.thinking_level_map or {}).items()
    }
    return [level for level in LEVELS if model.reasoning and names.get(level, level)] or ["off"]


def _server(profile: _Profile, model: _Settings, api: str, where: str) -> Server:
    key = profile.api_key
    if variable := model.api_key_env or (None if key else profile.api_key_env):
        # People paste the key itself here.
        shown = variable if re.fullmatch(r"[A-Z_][A-Z0-9_]*", variable) else "that apiKeyEnv names"
        try:
            key = _header_safe(os.environ.get(variable, ""))
        except ValueError as error:
            raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, f"{where}: the variable {shown}: {error}.") from None
        if not key:
            advice = "Set it, then start the host again."
            raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, f"{where}: the variable {shown} is not set. {advice}")
    headers = {name.lower(): value for part in (profile, model) for name, value in (part.headers or {}).items()}
    return Server((profile.endpoints or {}).get(api, profile.base_url), key, headers)


def _endpoint(name: str, profile: _Profile, entry: object, where: str) -> Endpoint:
    model = _validate(_ModelEntry, entry, where)
    api = _api(profile, model, where)
    server = _server(profile, model, api, where)
    info = ModelInfo(
        provider=name,
        id=model.id,
        name=model.name or model.id,
        api=api,
        base_url=server.public_url,
        reasoning=bool(model.reasoning),
        thinking_levels=_thinking_levels(model),
        input=model.input or ["text"],
        cost=model.cost or Cost(),
        context_window=model.context_window or 128_000,
        max_tokens=model.max_tokens or 16_384,
    )
    compat = model.compat or profile.compat or Compat.model_validate(compat_at(server.base_url))
    transport = model.transport or profile.transport or "sse"
    names = model.reasoning and model.thinking_level_map
    return Endpoint(info, server, compat, model.max_tokens, transport, names or {})
