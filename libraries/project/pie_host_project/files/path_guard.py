"""The guard that every path a caller asks us to write goes through."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from pie_contracts import ErrorCode, PieError, Preview, Risk, Stamp
from pie_contracts.bus.wire import OWNER
from pie_host_storage.served_call import ServedCall

if TYPE_CHECKING:  # Settings load at the first write, since a worker's restart must be quick.
    from pie_host_project.settings import ProjectFile


def resolve_inside(root: Path, path: str | Path) -> Path:
    """The real location of `path`, which is absolute or relative to `root`. Neither `..` nor a link leads out."""
    real_root = Path(os.path.realpath(root))
    try:
        real = Path(os.path.realpath(real_root / os.path.expanduser(path)))  # noqa: PTH111 - never raises for `~x`
    except (OSError, ValueError) as error:
        raise PieError(ErrorCode.INVALID_ARGUMENTS, f"{str(path)!r} is not a usable path: {error}.") from None
    if not real.is_relative_to(real_root):
        raise PieError(ErrorCode.OUTSIDE_ROOT, f'"{path}" leads outside {root}. Give a path inside that folder.')
    return real


def confirmation_reason(root: Path, given: str, stamp: Stamp, project: Path, settings: "ProjectFile") -> str | None:
    """Why a model needs a yes to write this file, if its contents become commands. Only the owner may write those."""
    from pie_host_project.files.executable import why_executable

    reason = why_executable([resolve_inside(root, given), Path(os.path.normpath(root / given))], project, settings)
    if reason and stamp.role != OWNER:
        raise PieError(ErrorCode.FORBIDDEN, f"Only the project's authors may write {given}: {reason}.")
    return reason if stamp.origin == "model" else None


async def confirm_write(project: Path, given: str, call: ServedCall) -> None:
    """Return when the call may write to this path in the project, which can take a person's yes."""
    from pie_host_project.settings import project_file_or_defaults

    if reason := confirmation_reason(project, given, call.stamp, project, project_file_or_defaults(project)):
        summary = f"It would write {resolve_inside(project, given)}, and {reason}."
        await call.confirm(Preview(summary=summary, risk=Risk.HIGH))
