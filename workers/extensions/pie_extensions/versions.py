"""One version of an extension, and the record of the last that loaded, which outlives the worker."""

import logging
from pathlib import Path

from pydantic import Field

from pie_contracts import Capability, JsonObject, Model, PieError
from pie_contracts.bus.capability import Hook
from pie_host_javascript.actions import DeclaredAction
from pie_host_storage.atomic import delete_file
from pie_host_storage.state_file import StateFile, read_replaceable_state, write_state

log = logging.getLogger(__name__)

LAST_GOOD_FILE = "extensions.json"


class CompiledExtension(Model):
    """An extension's code and settings: all that is needed to start it."""

    name: str
    path: str = Field(description="As people are shown it.")
    code: str = Field(description="Compiled.")
    config: JsonObject


class Declaration(Model):
    """What an extension registered, checked."""

    tools: list[Capability]
    hooks: list[Hook]
    prompts: list[str]
    actions: list[DeclaredAction] = Field(default_factory=list)


class ExtensionVersion(Model):
    """Code that has loaded, with what it registered."""

    program: CompiledExtension
    declaration: Declaration


class _File(StateFile):
    extensions: list[ExtensionVersion] = Field(default_factory=list)


class LastGood:
    """The last version of each extension that loaded, kept in extensions.json."""

    def __init__(self, state: Path) -> None:
        self._path = state / LAST_GOOD_FILE
        self.versions = read_replaceable_state(self._path, _File).extensions

    def keep(self, versions: list[ExtensionVersion]) -> None:
        if versions != self.versions:
            try:
                if versions:
                    write_state(self._path, _File(extensions=versions))
                else:  # Or the next host would start this worker for nothing.
                    delete_file(self._path)
                self.versions = versions
            except PieError as error:
                log.warning("%s", error)
