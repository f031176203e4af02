"""A project's images and sounds, and the types of the fields that name one."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from pie_contracts.model import Model

MediaKind = Literal["image", "sound"]
MEDIA_SUFFIXES: dict[MediaKind, tuple[str, ...]] = {
    "image": (".png", ".jpg", ".jpeg", ".webp", ".gif"),
    "sound": (".wav", ".ogg", ".oga", ".opus", ".mp3", ".flac", ".m4a"),
}
MEDIA_FOLDERS: dict[MediaKind, str] = {"image": "pie/textures", "sound": "pie/sounds"}
"""Where the tools that make one put it. A file may be anywhere else in the project too."""
MEDIA_MAKERS: dict[MediaKind, str] = {"image": "scene_texture_make", "sound": "scene_sound_make"}
NAMES_A_FILE: dict[MediaKind, str] = {"image": "names an image", "sound": "names a sound"}


def project_path(given: str) -> str:
    """In its one spelling, which means the same on any machine."""
    path = given.replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if not parts or ".." in parts or path.startswith(("/", "~")) or ":" in parts[0]:
        examples = f"{MEDIA_FOLDERS['sound']}/coin.wav or {MEDIA_FOLDERS['image']}/bricks.png"
        raise ValueError(f"give a path inside the project and relative to it, as in {examples}")
    return "/".join(parts)


ProjectPath = Annotated[str, Field(min_length=1, max_length=500), AfterValidator(project_path)]
ImagePath = Annotated[ProjectPath, NAMES_A_FILE["image"]]
SoundPath = Annotated[ProjectPath, NAMES_A_FILE["sound"]]
"""A component's field of either type is checked by edits, playtests and screenshots."""


def media_kind(path: str) -> MediaKind | None:
    """By its name alone."""
    return next((kind for kind, suffixes in MEDIA_SUFFIXES.items() if path.lower().endswith(suffixes)), None)


class WatchMedia(Model):
    """The arguments of `scene_media_watch`."""

    versions: dict[str, str | None] = Field(max_length=2000, description="By path: the last that was given, or null.")
    wait_seconds: float = Field(default=0, ge=0, le=600, description="How long to wait if none has changed.")


class MediaVersions(Model):
    """The result of `scene_media_watch`."""

    versions: dict[str, str] = Field(description="Of those that differ. It is empty for one that cannot be read.")
