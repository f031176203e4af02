"""What llama.cpp has worked out for a prompt's fixed start, kept on disk. Reading that start takes a CPU a minute."""

import hashlib
import importlib.metadata
import logging
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path

from pie_contracts import PieError
from pie_contracts.agent.messages import text_of
from pie_contracts.workers.llm import Complete
from pie_llm.local.models import LocalModel

log = logging.getLogger(__name__)

Slot = Callable[[str, str], Awaitable[object]]
"""Has llama.cpp "save" or "restore" its state, by a file's name."""

_MAX_FILES = 6


class PrefixCache:
    """Saves and restores the state of one of llama.cpp's slots. Its files hold nothing that a user wrote."""

    def __init__(self, folder: Path, model: LocalModel, slot: Slot) -> None:
        self._folder = folder
        self._model = model
        self._slot = slot
        self._loaded: str | None = None

    def forget(self) -> None:
        """Another prompt is taking the prefix's place."""
        self._loaded = None

    async def load(self, prefix: Complete, read: Callable[[], Awaitable[object]]) -> None:
        """`read` has the model read the prefix. A file that is damaged, or cannot be written, costs only that time."""
        if (name := self._name(prefix)) == self._loaded:
            return
        try:
            await self._slot("restore", name)
        except (PieError, OSError):
            await read()
            try:
                await self._save(name)
            except (PieError, OSError) as error:
                log.warning("The prompt's prefix cannot be kept in %s: %s", self._folder, error)
        self._loaded = name

    async def _save(self, name: str) -> None:
        partial = self._folder / f"{secrets.token_hex(8)}.partial"
        try:
            await self._slot("save", partial.name)
            partial.replace(self._folder / name)
        finally:
            partial.unlink(missing_ok=True)
        for old in sorted(self._folder.iterdir(), key=lambda path: path.stat().st_mtime)[:-_MAX_FILES]:
            old.unlink()

    def _name(self, prefix: Complete) -> str:
        file = self._model.path.stat()
        model = self._model.path, file.st_size, file.st_mtime_ns, self._model.template
        texts = prefix.system, *map(text_of, prefix.messages)
        return hashlib.sha256(repr((importlib.metadata.version("xllamacpp"), model, texts)).encode()).hexdigest()[:32]
