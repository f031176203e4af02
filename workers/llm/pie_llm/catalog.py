"""Finding the model that a reference such as `PROFILE/ID` names, or the default one."""

from dataclasses import replace
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.llm import ModelConfig, ModelList
from pie_llm.abilities.known import KnownModels
from pie_llm.endpoint import Endpoint
from pie_llm.local.hardware import best_for_this_machine
from pie_llm.local.models import PROFILE, LocalModel, downloadable_models, from_file
from pie_llm.providers.models_file import ModelsFile
from pie_llm.providers.presets import PRESETS
from pie_llm.providers.profiles import Profiles

AnyModel = Endpoint | LocalModel


class Catalog:
    """All the models: those of models.json, and the local ones."""

    def __init__(self, home: Path, project: Path) -> None:
        self.known = KnownModels(home / "model-abilities.json")
        self.file = ModelsFile(home / "models.json", self.known)
        self._project = project
        self._local = {f"{PROFILE}/{model.id}": model for model in downloadable_models(home / "models")}

    def choose(self, reference: str | None, config: ModelConfig | None = None) -> AnyModel:
        try:
            profiles = self._profiles(config)
        except PieError:
            if not reference or not (reference in self._local or _is_gguf(reference)):
                raise
            profiles = Profiles()  # A local model works even if models.json is broken.
        return self._named(reference, profiles) if reference else self._default(profiles)

    def endpoints(self, config: ModelConfig | None = None) -> list[Endpoint]:
        return list(self._profiles(config).endpoints.values())

    def listing(self, config: ModelConfig | None = None) -> ModelList:
        profiles = self._profiles(config)
        models = self._all(profiles)
        problems = [error.message for error in profiles.problems.values()]
        default = None
        try:
            choice = self._default(profiles)
            default = choice.info.reference
            models.setdefault(default, choice)
        except PieError as error:
            if profiles.default_provider or profiles.default_id:
                # If the cause is an entry's problem, the default's takes its place.
                problems = [*(each for each in problems if not error.message.endswith(each)), error.message]
        return ModelList(
            path=str(self.file.path),
            default=default,
            recommended=best_for_this_machine(),
            models=[model.info for model in models.values()],
            problems=problems,
            presets=list(PRESETS.values()),
        )

    def _profiles(self, config: ModelConfig | None) -> Profiles:
        if not config or not any(config.wire().values()):
            return self.file.read()
        if config.model and not config.base_url and config.provider in (None, PROFILE):
            reference = f"{PROFILE}/{config.model}" if config.provider else config.model
            if reference in self._local or _is_gguf(reference):  # It has no profile to change.
                return replace(self.file.read(), default_provider=None, default_id=reference)
        return self.file.read(config)

    def _all(self, profiles: Profiles) -> dict[str, AnyModel]:
        """A profile of the user's may be called `local` too, and then its models come first."""
        unshadowed = {name: model for name, model in self._local.items() if name not in profiles.endpoints}
        return {**profiles.endpoints, **unshadowed}

    def _named(self, reference: str, profiles: Profiles) -> AnyModel:
        models = self._all(profiles)
        if reference in models:
            return models[reference]
        if reference in profiles.problems:
            raise _fresh_copy(profiles.problems[reference])
        if not _is_gguf(reference) and (problem := profiles.problems.get(reference.partition("/")[0])):
            raise _fresh_copy(problem)
        matches = [name for name in (*models, *profiles.problems) if name.partition("/")[2] == reference]
        if len(matches) > 1:
            raise PieError(ErrorCode.AMBIGUOUS, f'"{reference}" could be {" or ".join(matches)}. Name one.')
        if matches:
            return self._named(matches[0], profiles)
        if _is_gguf(reference):
            return from_file(self._project / Path(reference.removeprefix(f"{PROFILE}/")).expanduser())
        hint = did_you_mean(reference, models)
        raise PieError(ErrorCode.MODEL_NOT_FOUND, f'There is no model "{reference}".{hint} See `piehost model`.')

    def _default(self, profiles: Profiles) -> AnyModel:
        provider, model_id = profiles.default_provider, profiles.default_id
        if provider or model_id:
            if not model_id:
                known = (name for name in (*self._all(profiles), *profiles.problems) if name.startswith(f"{provider}/"))
                reference = next(known, f"{provider}/")
            else:
                reference = f"{provider}/{model_id}" if provider else model_id
            try:
                return self._named(reference, profiles)
            except PieError as error:
                raise PieError(error.code, f"The default in {self.file.path} cannot be used. {error.message}") from None
        for model in self._all(profiles).values():
            if not model.info.download:
                return model
        problems = "".join(f" {error.message}" for error in profiles.problems.values())
        raise PieError(
            ErrorCode.MODEL_NOT_CONFIGURED,
            "No model is configured. Add a provider with `piehost model add`, or get one that runs on this machine "
            f"with `piehost model download`.{problems}",
        )


def _is_gguf(reference: str) -> bool:
    return reference.lower().endswith(".gguf")


def _fresh_copy(error: PieError) -> PieError:
    """A stored exception would collect a traceback each time that it was raised."""
    return PieError(error.code, error.message)
