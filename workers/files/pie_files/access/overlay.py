"""A playtest's view of the files: what it writes goes to a folder of its own, which hides the real files from it."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path

from pie_contracts import PieError, Stamp
from pie_contracts.bus.copies import is_playtest
from pie_contracts.world.frames import WORLD_ENDED
from pie_files.access.roots import ResolvedPath
from pie_host_project.overlays import overlay_folder
from pie_host_storage import atomic


class Overlay:
    """Maps a path to a playtest's private copy of it. Outside a playtest it changes nothing."""

    def __init__(self, project: Path, state: Path) -> None:
        self._project = project
        self._state = state

    def layers(self, place: ResolvedPath, stamp: Stamp) -> list[ResolvedPath]:
        """Where its contents are, the playtest's own first. If it is nowhere, the real place."""
        if not is_playtest(stamp.world):
            return [place]
        own = replace(place, path=self._shadow(place, stamp))
        if not os.path.lexists(own.path):
            return [place]
        return [own, place] if own.path.is_dir() and place.path.is_dir() else [own]

    def top(self, place: ResolvedPath, stamp: Stamp) -> ResolvedPath:
        return self.layers(place, stamp)[0]

    def hides(self, place: ResolvedPath, stamp: Stamp) -> bool:
        return is_playtest(stamp.world) and os.path.lexists(self._shadow(place, stamp))

    def write(self, place: ResolvedPath, stamp: Stamp, data: bytes) -> None:
        if not overlay_folder(self._state, stamp.world).is_dir():
            raise PieError(WORLD_ENDED, f'{place.given} was not written: the world "{stamp.world}" has ended.')
        path = self._shadow(place, stamp)
        with atomic.writing(Path(place.given)):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)

    def _shadow(self, place: ResolvedPath, stamp: Stamp) -> Path:
        """Roots may overlap, and a file must have one shadow."""
        base = self._project if place.path.is_relative_to(self._project) else place.root.path
        name = hashlib.sha256(os.fsencode(base)).hexdigest()[:8]
        return overlay_folder(self._state, stamp.world) / name / os.path.relpath(place.path, base)
