"""models.json on disk. An edit keeps whatever it does not mean to change."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.llm import AddModel, Connect, ModelConfig
from pie_host_models.servers import VERSION, Server, parse_document, read_models_text
from pie_host_storage.atomic import private_folder, writing
from pie_host_storage.locks import locked
from pie_host_storage.reencoding import write_text
from pie_llm.abilities.known import KnownModels
from pie_llm.providers.overrides import overridden
from pie_llm.providers.presets import PRESETS, new_profile
from pie_llm.providers.profiles import Profiles, check_profile, read_profiles, server_of


class ModelsFile:
    """Reads and edits models.json. Its profiles are parsed again only when something has changed."""

    def __init__(self, path: Path, known: KnownModels) -> None:
        self.path = path
        self._known = known
        self._source: tuple[str | None, ModelConfig | None, int] = None, None, 0
        self._profiles = Profiles()

    def read(self, config: ModelConfig | None = None) -> Profiles:
        text = read_models_text(self.path)  # Cheap, and unlike a timestamp it cannot miss a change.
        if (source := (text, config, self._known.revision)) != self._source:
            document = parse_document(text, self.path)
            profiles = read_profiles(overridden(document, config) if config else document, self.path, self._known.facts)
            self._source, self._profiles = source, profiles
        return self._profiles

    def server(self, connect: Connect) -> tuple[Server, str]:
        """The server that `add` would set up, and its API. Nothing is written."""
        return server_of(*_profile_for(connect, self._document()))

    async def add(self, addition: AddModel) -> None:
        """Adding one that is there already changes only the key and the default."""
        model_id = addition.id.strip()
        async with self._editing() as document:
            name, profile = _profile_for(addition, document)
            if not any(isinstance(entry, dict) and entry.get("id") == model_id for entry in profile["models"]):
                profile["models"].append({"id": model_id})
            document["profiles"] = (document.get("profiles") or {}) | {name: profile}
            if addition.make_default:
                _set_default(document, name, model_id)

    async def set_default(self, provider: str, model_id: str) -> None:
        async with self._editing() as document:
            _set_default(document, provider, model_id)

    def _document(self) -> JsonObject:
        return parse_document(read_models_text(self.path), self.path)

    @asynccontextmanager
    async def _editing(self) -> AsyncIterator[JsonObject]:
        with writing(self.path):
            private_folder(self.path.parent)
        async with locked(self.path):
            document = self._document() or {"version": VERSION, "profiles": {}}
            yield document
            write_text(self.path, f"{to_json(document, indent=2)}\n", is_json=True, private=True)


def _set_default(document: JsonObject, provider: str, model_id: str) -> None:
    document["defaults"] = (document.get("defaults") or {}) | {"provider": provider, "modelId": model_id}


def _refusal(message: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, message)


def _profile_for(connect: Connect, document: JsonObject) -> tuple[str, JsonObject]:
    if not (preset := PRESETS.get(connect.preset)):
        hint = did_you_mean(connect.preset, PRESETS)
        raise _refusal(f'There is no preset "{connect.preset}".{hint} The presets are {", ".join(PRESETS)}.')
    if connect.api_key and connect.api_key_env:
        raise _refusal("Give a key or the name of its variable, not both.")
    name = connect.profile or preset.name
    if (profile := (document.get("profiles") or {}).get(name)) is not None:
        check_profile(name, profile)
        if connect.base_url and connect.base_url.rstrip("/") != profile.get("baseUrl", "").rstrip("/"):
            # Its key must not follow it to another server.
            raise _refusal(f'The profile "{name}" exists, with another address. Give this one another name.')
    else:
        if not (base_url := connect.base_url or preset.base_url):
            raise _refusal(f'The preset "{preset.name}" needs a base URL, such as http://127.0.0.1:1234/v1.')
        if preset.needs_key and not (connect.api_key or connect.api_key_env):
            raise _refusal(f"{preset.title} needs a key, or the name of a variable that holds one.")
        profile = new_profile(preset, base_url)
    if connect.api_key or connect.api_key_env:
        profile = {field: value for field, value in profile.items() if field not in ("apiKey", "apiKeyEnv")}
        profile |= {"apiKey": connect.api_key.strip()} if connect.api_key else {"apiKeyEnv": connect.api_key_env}
    try:
        check_profile(name, profile)
    except PieError as error:
        raise _refusal(error.message) from None
    return name, profile
