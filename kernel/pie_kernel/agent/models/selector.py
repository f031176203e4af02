"""Which model a request goes to, and how hard it is asked to think."""

import contextlib
from typing import Any, get_args

import trio

from pie_contracts import ErrorCode, PieError, Stamp
from pie_contracts.agent.messages import AssistantMessage, Text, UserMessage
from pie_contracts.errors import did_you_mean
from pie_contracts.workers.llm import (
    COMPLETE,
    GET_MODEL,
    LIST_MODELS,
    Complete,
    Configured,
    GetModel,
    ModelConfig,
    ModelInfo,
    ModelList,
    ThinkingLevel,
)
from pie_kernel.agent.models.budget import Budget
from pie_kernel.agent.prompt.context import CHARACTERS_PER_TOKEN
from pie_kernel.agent.sessions.open_session import OpenSession
from pie_kernel.agent.turn.abortable import Abortable
from pie_kernel.calls.call import kernel_call
from pie_kernel.calls.path import CallPath
from pie_kernel.core.registry import Registry

_LEVELS: tuple[ThinkingLevel, ...] = get_args(ThinkingLevel)
_LOOKUP_SECONDS = 2


class ModelSelector:
    """Chooses a request's model, and holds the config that `set_config` gave."""

    def __init__(self, started_with: str | None, budget: Budget, path: CallPath, registry: Registry) -> None:
        self.budget = budget
        self.config: ModelConfig | None = None
        self.host_model = started_with
        """The one that `set_config` chose, or else `--model`."""
        self._started_with = started_with
        self._path = path
        self._registry = registry

    def configure(self, config: ModelConfig | None, chosen: ModelInfo | None) -> None:
        """A config that chooses no model leaves the last choice standing. No config clears both."""
        self.config = config
        if chosen or not config:
            self.host_model = chosen.reference if chosen else self._started_with

    async def ask_worker(self, name: str, arguments: Configured) -> Any:
        await self._registry.changes.until(lambda: name in self._registry.entries or self._registry.complete())
        if name not in self._registry.entries:
            message = "Chat needs the llm worker, which is not running. See --workers and `piehost workers`."
            raise PieError(ErrorCode.MODEL_NOT_CONFIGURED, message)
        return await self._path.run(kernel_call(name, arguments, Stamp()))

    async def describe(
        self, reference: str | None, config: ModelConfig | None = None, *, wait: bool = False
    ) -> ModelInfo:
        """Only a turn or a new config waits for the model's server, so that a dead one holds up nothing else."""
        arguments = GetModel(model=reference, config=config or self.config, wait=wait or config is not None)
        return ModelInfo.model_validate(await self.ask_worker(GET_MODEL, arguments))

    async def _listed(self) -> dict[str, list[str]]:
        """The ids of each profile, without what `set_config` has added. Empty if models.json cannot be read."""
        listed: dict[str, list[str]] = {}
        with contextlib.suppress(PieError):
            for model in ModelList.model_validate(await self.ask_worker(LIST_MODELS, Configured())).models:
                listed.setdefault(model.provider, []).append(model.id)
        return listed

    async def has_its_own_profile(self, reference: str, in_use: ModelInfo) -> bool:
        """Whether the reference implies a profile, instead of being an id for the profile that is in use."""
        listed = await self._listed()
        if reference in (in_use.id, *listed.get(in_use.provider, ())):
            return False
        if any(reference.startswith(f"{profile}/") for profile in listed):
            return True
        try:
            await self.ask_worker(GET_MODEL, GetModel(model=reference, wait=False))
        except PieError as error:
            return error.code == ErrorCode.AMBIGUOUS
        return True

    async def warning_if_unlisted(self, model: ModelInfo) -> str | None:
        """For a server's model that its profile does not list: it may be a typo, and it may have no price."""
        listed = (await self._listed()).get(model.provider) if model.base_url else None
        if not listed or model.id in listed:
            return None
        free = "" if model.cost.input else ", and counts as free, so no role's spend_per_day limits it"
        hint = did_you_mean(model.id, listed)
        return f"models.json does not list {model.reference}.{hint} It is used as named{free}."

    async def usable(self, open_session: OpenSession | None, for_this_turn: str | None = None) -> ModelInfo:
        """The session's model, or with no session the host's. It raises if that has not been downloaded."""
        if open_session:
            model = await self.of(open_session, for_this_turn, wait=True)
        else:
            model = await self.describe(self.host_model, wait=True)
        if model.download:
            message = f"{model.reference} has not been downloaded. Run `piehost model download {model.reference}`."
            raise PieError(ErrorCode.MODEL_NOT_DOWNLOADED, message)
        return model

    async def ask_once(
        self, model: ModelInfo, system: str, text: str, payer: Stamp, work: Abortable | None = None
    ) -> AssistantMessage:
        """One message, with no tools and the least thinking. Its cost counts towards the payer's budget."""
        request = Complete(
            model=model.reference,
            config=self.config,
            thinking_level=model.thinking_levels[0],
            system=system,
            messages=[UserMessage(content=[Text(text=text)])],
        )
        call, run = kernel_call(COMPLETE, request, payer), work.call if work else self._path.run
        return await self.budget.spend(call, run, model, lambda: len(system + text) // CHARACTERS_PER_TOKEN)

    async def current(self, open_session: OpenSession) -> ModelInfo | None:
        """The model of the session's next request. None if there is none, or the llm worker does not say in time."""
        if open_session.turn:
            return open_session.turn.model
        with contextlib.suppress(PieError), trio.move_on_after(_LOOKUP_SECONDS):
            return await self.of(open_session)
        return None

    async def of(self, open_session: OpenSession, for_this_turn: str | None = None, *, wait: bool = False) -> ModelInfo:
        """The turn's, else the one chosen for the session, else the host's, else the file's, else the default."""
        if reference := for_this_turn or open_session.preferences.model or self.host_model:
            return await self.describe(reference, wait=wait)
        changes = (entry.data for entry in open_session.session.latest_first("model_change"))
        if chosen := next((change for change in changes if not change.get("automatic")), None):
            with contextlib.suppress(PieError):  # The file may come from a machine with other models.
                return await self.describe(f"{chosen.get('provider')}/{chosen.get('modelId')}", wait=wait)
        return await self.describe(None, wait=wait)


def note_model(open_session: OpenSession, model: ModelInfo, *, automatic: bool) -> None:
    """Append a `model_change` if the model is new. An automatic one does not tie the session to that model."""
    last = open_session.session.latest("model_change")
    same = last and (last.data.get("provider"), last.data.get("modelId")) == (model.provider, model.id)
    if not same or (last and last.data.get("automatic") and not automatic):
        extra = {"automatic": True} if automatic else {}
        open_session.session.append("model_change", provider=model.provider, modelId=model.id, **extra)


def thinking_level(open_session: OpenSession, model: ModelInfo | None) -> ThinkingLevel:
    """The level that was asked for, or the highest below it that the model takes."""
    stored = open_session.session.latest("thinking_level_change")
    wanted = open_session.preferences.thinking_level or (stored and stored.data.get("thinkingLevel"))
    below = _LEVELS[: _LEVELS.index(wanted if wanted in _LEVELS else "medium") + 1]
    offered: list[ThinkingLevel] = model.thinking_levels if model else ["off"]
    return next((level for level in reversed(offered) if level in below), offered[0])
