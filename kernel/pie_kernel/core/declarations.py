"""What each on-demand worker provides, remembered between hosts so that listing it takes no process."""

import contextlib
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from pie_contracts import Capability, PieError
from pie_host_project.home import pie_home
from pie_host_project.on_demand import OnDemand
from pie_host_project.settings import HostSettings, worker_module
from pie_host_storage.atomic import private_folder
from pie_host_storage.state_file import StateFile, read_state, write_state
from pie_host_storage.watching import Version, version_of
from pie_sdk.worker import Worker


class Declaration(StateFile):
    """A file in `~/.pie/workers`. It holds for as long as no file that its worker loaded has changed."""

    launch: str
    """Of the process that wrote it."""
    on_demand: OnDemand
    capabilities: list[Capability]
    guest: bool
    origin: str | None
    """The file that importing the worker found."""
    sources: dict[str, Version]


def remember(worker: Worker, launch: str, loaded_after: float) -> None:
    """In the worker's own process, once it has been imported."""
    if not worker._on_demand:
        return
    sources = {str(path): _settled_version(path, loaded_after) for path in _sources(worker.name)}
    declaration = Declaration(
        launch=launch,
        on_demand=worker._on_demand,
        capabilities=worker._capabilities(),
        guest=worker._guest,
        origin=_origin(worker.name),
        sources=sources,
    )
    with contextlib.suppress(PieError):  # Then the worker simply runs.
        private_folder((path := _path(worker.name)).parent)
        write_state(path, declaration)


def read(name: str) -> Declaration | None:
    """It may be out of date."""
    try:
        return read_state(path, Declaration, "") if (path := _path(name)).is_file() else None
    except PieError:
        return None


def up_to_date(settings: HostSettings) -> dict[str, Declaration]:
    """By worker, for a host that is starting."""
    version = cache(lambda path: version_of(Path(path)))  # The workers share most of their files.
    return {
        name: found
        for name in (settings.workers if settings.on_demand else ())
        if (found := read(name))
        and found.origin == _origin(name)
        and all(version(path) == known for path, known in found.sources.items())
    }


def _path(name: str) -> Path:
    """Each installation has its own, since several may share a home."""
    installation = hashlib.sha256(os.fsencode(f"{name} {sys.prefix} {sys.version} {sys.path}")).hexdigest()[:16]
    return pie_home() / "workers" / f"{installation}.json"


def _origin(name: str) -> str | None:
    return spec.origin if (spec := importlib.util.find_spec(worker_module(name))) else None


def _sources(name: str) -> Iterator[Path]:
    """Every module but Python's own, and every file of the worker's package, which may read its texts from them."""
    for module_name, module in list(sys.modules.items()):
        if module_name.partition(".")[0] not in sys.stdlib_module_names and (file := vars(module).get("__file__")):
            yield Path(file)
    for folder in getattr(sys.modules[worker_module(name)], "__path__", ()):
        yield from (path for path in Path(folder).rglob("*") if path.suffix != ".pyc" and path.is_file())


def _settled_version(path: Path, loaded_after: float) -> Version:
    """A file that has changed since then may not be what was loaded, so it gets a version that no file has."""
    with contextlib.suppress(OSError):
        version, status = version_of(path), path.stat()
        if max(status.st_mtime, status.st_ctime) < loaded_after:
            return version
    return (-1,)
