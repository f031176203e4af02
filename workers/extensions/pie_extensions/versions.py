"""One version of an extension, and the record of the last that loaded, which outlives the worker."""

import logging
from pathlib import Path

from pydantic import Field, ValidationError

from pie_contracts import Capability, Model, PieError
from pie_contracts.capability import Hook
from pie_contracts.codec import to_json
from pie_contracts.model import JsonObject
from pie_script.actions.declared import DeclaredAction
from pie_sdk.storage import check_version, read_text, write_atomically

log = logging.getLogger(__name__)


class Program(Model):
    name: str
    path: str = Field(description="As people are shown it.")
    code: str = Field(description="Compiled.")
    config: JsonObject


class Declaration(Model):
    """What it registered."""

    tools: list[Capability]
    hooks: list[Hook]
    prompts: list[str]
    actions: list[DeclaredAction] = Field(default_factory=list)


class Version(Model):
    program: Program
    declaration: Declaration


class _File(Model):
    version: int = 1
    extensions: list[Version] = Field(default_factory=list)


class LastGood:
    def __init__(self, state: Path) -> None:
        self._path = state / "extensions.json"
        try:
            file = _File.model_validate_json(read_text(self._path) or "{}")
        except (ValidationError, PieError):
            log.warning("%s cannot be read, and will be made anew.", self._path)
            file = _File()
        check_version(self._path, file.version, 1)
        self.versions = file.extensions

    def keep(self, versions: list[Version]) -> None:
        if versions != self.versions:
            try:
                write_atomically(self._path, to_json(_File(extensions=versions)).encode(), private=True)
                self.versions = versions
            except PieError as error:
                log.warning("%s", error)
