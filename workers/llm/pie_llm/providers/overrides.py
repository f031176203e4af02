"""`set_config`, as a change to a copy of models.json that is never written."""

from pydantic.alias_generators import to_camel

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.llm import ModelConfig
from pie_llm.providers.presets import PRESETS, new_profile
from pie_llm.providers.profiles import check_profile

_KEY_HEADERS = ("authorization", "x-api-key")


def overridden(document: JsonObject, config: ModelConfig) -> JsonObject:
    """It touches one profile, so that its key stays there when a session changes to another provider's model."""
    profiles, defaults = document.get("profiles") or {}, document.get("defaults") or {}
    name, model_id = _target(config, profiles, defaults)
    profile = profiles[name] if name in profiles else _unlisted(name, config)
    if isinstance(profile, dict) and isinstance(profile.get("models", []), list):
        profile = _changed(profile, config, model_id)
    try:
        check_profile(name, profile)
    except PieError as error:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, error.message) from None
    if not profile["models"]:
        raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, f'No model of "{name}" is known. Give its id as "model".')
    if not model_id and name == _default_profile(profiles, defaults):
        model_id = (defaults.get("modelId") or "").removeprefix("" if defaults.get("provider") else f"{name}/")
    return {"profiles": profiles | {name: profile}, "defaults": {"provider": name, "modelId": model_id}}


def _target(config: ModelConfig, profiles: JsonObject, defaults: JsonObject) -> tuple[str, str | None]:
    model = (config.model or "").strip() or None
    if config.provider:
        return config.provider, model
    if model and (found := _listed(model, profiles)):
        return found
    if name := _default_profile(profiles, defaults) or (config.base_url and "custom"):
        return name, model
    raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, 'models.json has no default profile. Give a "provider" too.')


def _listed(reference: str, profiles: JsonObject) -> tuple[str, str] | None:
    owners = [name for name, profile in profiles.items() if reference in _ids(profile)]
    name, _, model_id = reference.partition("/")
    if model_id and name in profiles and (not owners or model_id in _ids(profiles[name])):
        return name, model_id
    if len(owners) > 1:
        raise PieError(ErrorCode.AMBIGUOUS, f'{" and ".join(owners)} have "{reference}". Give a "provider" too.')
    return (owners[0], reference) if owners else None


def _default_profile(profiles: JsonObject, defaults: JsonObject) -> str | None:
    if name := defaults.get("provider"):
        return name if name in profiles else None
    if model := defaults.get("modelId"):
        return found[0] if (found := _listed(model, profiles)) else None
    return next(iter(profiles), None)


def _ids(profile: object) -> list[object]:
    models = profile.get("models") if isinstance(profile, dict) else None
    return [entry.get("id") for entry in models if isinstance(entry, dict)] if isinstance(models, list) else []


def _unlisted(name: str, config: ModelConfig) -> JsonObject:
    preset = PRESETS.get(name, PRESETS["custom"])
    if not (base_url := config.base_url or preset.base_url):
        hint = did_you_mean(name, PRESETS.keys() - {name})
        raise PieError(ErrorCode.MODEL_NOT_FOUND, f'No address is known for "{name}".{hint} Give a "baseUrl" too.')
    if preset.needs_key and not (config.api_key or config.base_url):
        raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, f'{preset.title} needs a key. Give an "apiKey" too.')
    return new_profile(preset, base_url)


def _changed(profile: JsonObject, config: ModelConfig, model_id: str | None) -> JsonObject:
    moved = bool(config.base_url and config.base_url.rstrip("/") != str(profile.get("baseUrl")).rstrip("/"))

    def without_stale_keys(settings: object) -> object:
        if not (isinstance(settings, dict) and (moved or config.api_key)):
            return settings
        # Any header may be a key, so none follows a profile to another server.
        stale = ("apiKey", "apiKeyEnv", *(("headers", "endpoints") if moved else ()))
        kept = {field: value for field, value in settings.items() if to_camel(field) not in stale}
        if isinstance(headers := kept.get("headers"), dict):
            kept["headers"] = {name: value for name, value in headers.items() if name.lower() not in _KEY_HEADERS}
        return kept

    changed = without_stale_keys(profile)
    assert isinstance(changed, dict)
    added = [{"id": model_id}] if model_id and model_id not in _ids(profile) else []
    given = {"apiKey": config.api_key, "baseUrl": config.base_url}
    models = [*map(without_stale_keys, profile.get("models", ())), *added]
    return changed | {field: value for field, value in given.items() if value} | {"models": models}
