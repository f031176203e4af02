"""The folders that take the files which playtests write. Each lasts as long as its copy of the level."""

import shutil
from pathlib import Path

from pie_host_storage.atomic import private_folder, writing


def overlay_folder(state: Path, world: str) -> Path:
    return state / "overlays" / world


def open_overlay(state: Path, world: str) -> None:
    with writing(folder := overlay_folder(state, world)):
        private_folder(folder)


def clear_overlays(state: Path, world: str = "") -> None:
    """That world's, or all."""
    shutil.rmtree(overlay_folder(state, world), ignore_errors=True)
