"""What models.json means. Each entry stands alone: a bad one is a problem to report, and the others still work."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveInt

from pie_contracts import ErrorCode, JsonObject, Model, PieError
from pie_contracts.agent.messages import Cost
from pie_contracts.workers.llm import ModelInfo, Preset, ThinkingLevel
from pie_host_models.servers import Address, Defaults, Document, HeaderText, Server, key_from, read_entry
from pie_llm.abilities.compat import Compat, CompatEntry
from pie_llm.abilities.facts import ModelFacts, layered
from pie_llm.abilities.families import implied
from pie_llm.abilities.known import key_of
from pie_llm.endpoint import APIS, COMPLETIONS, LEVELS, OLLAMA, RESPONSES, Endpoint, TransportName
from pie_llm.providers.presets import PRESETS, preset_at

_KEY_BY_REFERENCE = re.compile(r"\$\{?[A-Z_][A-Z0-9_]*\}?$|!\S+ ")
"""Pi's ways to name a key, which would otherwise be sent as the key."""
_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+")
_SMALL_PARAMETERS = 4_000_000_000
_SMALL_WINDOW = 16_000
_MAX_TOKENS = 2**53  # Some servers give a huge number for no limit, and the bus could not carry it.

Learned = Callable[[str], ModelFacts]
"""What has been learned of a model, by its `key_of`."""


class _Settings(Model):
    """What a profile and a model may both have."""

    api: str | None = None
    transport: TransportName | None = None
    api_key_env: str | None = None
    headers: dict[HeaderText, HeaderText] | None = None
    compat: CompatEntry | None = None
    temperature: NonNegativeFloat | None = None


class _ModelEntry(_Settings):
    id: Annotated[str, Field(pattern=r"\S"), AfterValidator(str.strip)]
    name: str | None = None
    reasoning: bool | None = None
    thinking_level_map: dict[ThinkingLevel, str | None] | None = None
    input: list[str] | None = None
    cost: Cost | None = None
    context_window: PositiveInt | None = None
    max_tokens: PositiveInt | None = None
    compact: bool | None = None


class _Profile(_Settings):
    base_url: Address
    preset: str | None = None
    api_key: HeaderText | None = None
    endpoints: dict[str, Address] | None = None
    models: list[Any]


@dataclass
class Profiles:
    """The models of models.json that can be used, and what is wrong with the others."""

    endpoints: dict[str, Endpoint] = field(default_factory=dict)
    """By reference, in the file's order."""
    problems: dict[str, PieError] = field(default_factory=dict)
    """By the reference of a model, or by the name of a profile."""
    default_provider: str | None = None
    default_id: str | None = None


def read_profiles(document: JsonObject, path: Path, learned: Learned) -> Profiles:
    file = read_entry(Document, document, str(path))
    defaults = file.defaults or Defaults()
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
            model_id = entry.get("id", number) if isinstance(entry, dict) else entry
            reference = f"{name}/{str(model_id).strip()}"
            try:
                found.endpoints[reference] = _endpoint(name, profile, entry, f"{where}.models[{number}]", learned)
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


def _read_profile(name: str, settings: object, where: str) -> _Profile:
    if not name or "/" in name:
        raise PieError(ErrorCode.INVALID_FILE, f"{where}: a profile needs a name with no slash in it.")
    profile = read_entry(_Profile, settings, where)
    if _KEY_BY_REFERENCE.match(profile.api_key or ""):
        advice = 'Give the key itself, or name its environment variable with "apiKeyEnv".'
        raise PieError(ErrorCode.INVALID_FILE, f'{where}: "apiKey" cannot be a $VARIABLE or a !command. {advice}')
    key = profile.api_key or ""
    if _VARIABLE.fullmatch(key) and (key.endswith(("_API_KEY", "_TOKEN")) or key in os.environ):
        advice = 'Give the key itself, or write that name as "apiKeyEnv".'
        raise PieError(ErrorCode.INVALID_FILE, f'{where}: "apiKey" holds the name of a variable. {advice}')
    if profile.preset and profile.preset not in PRESETS:
        message = f'there is no preset "{profile.preset}". The presets are {", ".join(PRESETS)}.'
        raise PieError(ErrorCode.INVALID_FILE, f"{where}: {message}")
    return profile


def _preset(name: str, profile: _Profile) -> Preset:
    """0.1 did not save it, so it is also known by its address or by the profile's name."""
    return PRESETS.get(profile.preset or "") or preset_at(profile.base_url) or PRESETS.get(name, PRESETS["custom"])


def _api(profile: _Profile, model: _Settings, where: str) -> str:
    api = profile.api or (profile.preset and PRESETS[profile.preset].api) or COMPLETIONS
    # As 0.1 saved it. OpenAI's models now take tools, and xAI's keep their thinking, only through Responses.
    at = preset_at(profile.base_url)
    if api == COMPLETIONS and not profile.preset and at and at.api == RESPONSES:
        api = RESPONSES
    if (api := model.api or api) not in APIS:
        raise PieError(ErrorCode.INVALID_FILE, f'{where}: the api "{api}" is not supported. Use {" or ".join(APIS)}.')
    return api


def _thinking_levels(model: ModelFacts) -> list[ThinkingLevel]:
    """A null in the map takes a level away, and the highest two exist only if the map names them."""
    names = {"xhigh": None, "max": None} | {str(level): name for level, name in model.thinking_level_map.items()}
    return [level for level in LEVELS if model.reasoning and names.get(level, level)] or ["off"]


def _server(profile: _Profile, model: _Settings, api: str, where: str) -> Server:
    key = profile.api_key
    if variable := model.api_key_env or (None if key else profile.api_key_env):
        key = key_from(variable, where)
    headers = {name.lower(): value for part in (profile, model) for name, value in (part.headers or {}).items()}
    return Server((profile.endpoints or {}).get(api, profile.base_url), key, headers)


def _written(profile: _Profile, model: _ModelEntry, preset: Preset) -> ModelFacts:
    flags, copied = _given(model.compat or profile.compat or CompatEntry()), _flags_of(preset)
    if all(name in flags and flags[name] == value for name, value in copied.items()):  # 0.1 saved the preset's.
        flags = {name: value for name, value in flags.items() if name not in copied}
    return ModelFacts(
        name=model.name or None,
        pictures="image" in model.input if model.input else None,
        reasoning=model.reasoning,
        thinking_level_map=model.thinking_level_map or {},
        context_window=model.context_window,
        max_tokens=model.max_tokens,
        cost=model.cost,
        compat=flags,
    )


def _given(entry: CompatEntry) -> JsonObject:
    return {name: getattr(entry, name) for name in entry.model_fields_set}


def _flags_of(preset: Preset) -> JsonObject:
    return _given(CompatEntry.model_validate(preset.compat or {}))


def _is_small(facts: ModelFacts, window: int) -> bool:
    few_parameters = 0 < (facts.parameters or 0) < _SMALL_PARAMETERS
    return few_parameters or window < _SMALL_WINDOW or facts.calls_tools is False


def _endpoint(name: str, profile: _Profile, entry: object, where: str, learned: Learned) -> Endpoint:
    model, preset = read_entry(_ModelEntry, entry, where), _preset(name, profile)
    api = _api(profile, model, where)
    server = _server(profile, model, api, where)
    facts = layered(
        ModelFacts(compat=_flags_of(preset) | {"think_tags": "unknown"}),
        implied(preset.name, api, model.id),
        learned(key_of(server.public_url, model.id)),
        _written(profile, model, preset),
    )
    if facts.api == OLLAMA and api == COMPLETIONS and not model.api:
        api = OLLAMA
    window = facts.context_window or 128_000
    window = min(window, facts.trained_window or _MAX_TOKENS)
    can_grow = api == OLLAMA and window < _SMALL_WINDOW < (facts.trained_window or 0)
    info = ModelInfo(
        provider=name,
        id=model.id,
        name=facts.name or model.id,
        api=api,
        base_url=server.public_url,
        reasoning=bool(facts.reasoning),
        thinking_levels=_thinking_levels(facts),
        input=model.input or (["text"] if facts.pictures is False else ["text", "image"]),
        cost=facts.cost or Cost(),
        context_window=window,
        max_tokens=min(facts.max_tokens or 16_384, _MAX_TOKENS),
        compact=_is_small(facts, window) if model.compact is None else model.compact,
        note=f'Ollama gives it {window:,} tokens. For more, set "contextWindow" in models.json.' if can_grow else None,
    )
    return Endpoint(
        info,
        server,
        Compat.model_validate(facts.compat),
        model.max_tokens,
        model.transport or profile.transport or "sse",
        facts.thinking_level_map if facts.reasoning else {},
        temperature=profile.temperature if model.temperature is None else model.temperature,
        preset=preset.name,
        asked_window=window if model.context_window else None,
    )
