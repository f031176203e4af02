"""Keeping a file of secrets from a model until a person has said yes."""

from pathlib import Path
from typing import TYPE_CHECKING

from pie_contracts import ErrorCode, PieError, Preview, Risk, Stamp
from pie_contracts.bus.wire import OWNER
from pie_files.access.roots import ResolvedPath, Root
from pie_files.formats.text import valid_unicode
from pie_sdk import Call

if TYPE_CHECKING:  # It loads at the first read, since a worker's restart must be quick.
    from pie_host_project.secrets.files import Secret


def withheld_secret(stamp: Stamp, path: Path, root: Root) -> "Secret | None":
    """The owner reads what they like, and another role's user their own notes. Saved output was confirmed already."""
    from pie_host_project.secrets.files import secret_in

    if stamp.role == OWNER:
        is_free = stamp.origin == "person" or (root.builtin and root.name == "output")
    else:
        is_free = root.name == "persistent"
    return None if is_free else secret_in(path)


def secret_at(place: ResolvedPath, stamp: Stamp) -> "Secret | None":
    """The path is judged as it was given, since a link called `.env` may lead to a file of any name."""
    path = place.path if place.given.startswith("~") else place.root.path / place.given
    return withheld_secret(stamp, path, place.root)


async def confirm_read(place: ResolvedPath, call: Call) -> None:
    """Return when the call may learn what is in this file. Other roles never may: they would confirm it too."""
    if not (secret := secret_at(place, call.stamp)):
        return
    if call.stamp.role != OWNER:
        raise PieError(ErrorCode.FORBIDDEN, f"Only the project's authors may open {place.given}: {secret.reason}.")
    summary = f"It would open {place.path}, and {secret.reason}. The model's provider may get what is in it."
    await call.confirm(Preview(summary=valid_unicode(summary), risk=Risk.HIGH, only_this=True))
