"""What has been learned of each model. It is kept in the home folder, so that listing models needs no server."""

import logging
from functools import cached_property
from pathlib import Path

from pydantic import Field, field_validator

from pie_contracts import Model, PieError
from pie_host_storage.state_file import StateFile, read_replaceable_state, write_state
from pie_llm.abilities.compat import Compat, ThinkTags
from pie_llm.abilities.facts import ModelFacts, layered

log = logging.getLogger(__name__)

_MAX_RECORDS = 500


class ModelRecord(Model):
    """What has been learned of one model, by source."""

    catalog: ModelFacts = Field(default_factory=ModelFacts)
    server: ModelFacts = Field(default_factory=ModelFacts)
    answered_at: float = Field(default=0, description="When a hosted model's server last described it, in Unix time.")
    looked_up_at: float = Field(default=0, description="The same for the catalog.")
    think_tags: ThinkTags | None = Field(default=None, description="What its replies have shown.")

    @field_validator("catalog", "server")
    @classmethod
    def _has_sound_quirks(cls, facts: ModelFacts) -> ModelFacts:
        Compat.model_validate(facts.compat)
        return facts


class AbilitiesFile(StateFile):
    """model-abilities.json, by `key_of`."""

    models: dict[str, ModelRecord] = Field(default_factory=dict)


def key_of(public_url: str | None, model_id: str) -> str:
    return f"{(public_url or '').rstrip('/')} {model_id}"


class KnownModels:
    """The cache in model-abilities.json. It can all be learned again, so a failure to read or write is only logged."""

    def __init__(self, path: Path) -> None:
        self.revision = 0
        self._path = path
        self._windows: dict[str, int] = {}

    def __contains__(self, key: str) -> bool:
        return key in self._records

    def record(self, key: str) -> ModelRecord:
        return self._records.get(key) or ModelRecord()

    def facts(self, key: str) -> ModelFacts:
        record = self.record(key)
        tags = {"think_tags": record.think_tags} if record.think_tags else {}
        return layered(record.catalog, record.server, ModelFacts(context_window=self._windows.get(key), compat=tags))

    def update(self, key: str, **fields: object) -> None:
        before = self._records.get(key)
        if (record := (before or ModelRecord()).model_copy(update=fields)) == before:
            return
        if before and record.server != before.server:
            self._windows.pop(key, None)
        self._records[key] = record
        self.revision += 1
        try:
            file = read_replaceable_state(self._path, AbilitiesFile)  # Another host may have added to it.
            file.models.pop(key, None)
            file.models = dict([*file.models.items(), (key, record)][-_MAX_RECORDS:])
            write_state(self._path, file)
        except (PieError, OSError) as error:
            log.warning("What is known of the models was not saved: %s", error)

    def narrow_window(self, key: str, tokens: int) -> None:
        """From a refusal. It is not saved, since nothing would tell us that the server has been given more."""
        self._windows[key] = tokens
        self.revision += 1

    @cached_property
    def _records(self) -> dict[str, ModelRecord]:
        try:
            return read_replaceable_state(self._path, AbilitiesFile).models if self._path.exists() else {}
        except (PieError, OSError) as error:
            log.warning("%s", error)
            return {}
