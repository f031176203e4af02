"""Which workers have `before` hooks. It is kept on disk, for a kernel under which one of them does not start."""

import logging
from pathlib import Path
from typing import NoReturn

from pydantic import Field

from pie_contracts import PieError
from pie_host_storage.state_file import StateFile, read_replaceable_state, write_state
from pie_kernel.core.registry import Owner, Registry

log = logging.getLogger(__name__)


class _File(StateFile):
    hooks: dict[str, list[str]] = Field(default_factory=dict, description="Their display names, by worker.")


class RequiredHooks:
    """Remembers the `before` hooks, so that calls are blocked, not let through, if their worker fails to start."""

    def __init__(self, path: Path, registry: Registry) -> None:
        self._path = path
        self._registry = registry
        self._hooks = read_replaceable_state(path, _File).hooks

    def missing(self) -> tuple[str, Owner] | None:
        """A hook that an earlier kernel knew, whose worker has failed to start under this one."""
        for name, hooks in self._hooks.items():
            if hooks and (owner := self._registry.owners.get(name)) and owner.failure and not owner.declared:
                return hooks[0], owner
        return None

    async def remember(self) -> NoReturn:
        while True:
            await self._registry.changes.until(lambda: self._known() != self._hooks)
            self._hooks = self._known()
            try:
                write_state(self._path, _File(hooks=self._hooks))
            except PieError as error:
                log.warning("%s", error)

    def _known(self) -> dict[str, list[str]]:
        known = dict(self._hooks)
        for owner in self._registry.owners.values():
            if owner.supervised and owner.declared:
                known[owner.name] = [
                    each.declared.display_name for each in owner.offered if each.declared.hook == "before"
                ]
        return {name: hooks for name, hooks in known.items() if hooks}
