"""Mods and playtests, as files in the project."""

from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import did_you_mean
from pie_host_project.files.path_guard import resolve_inside
from pie_host_project.secrets.files import refuse_secret
from pie_host_storage.folder_guard import has_left
from pie_host_storage.user_files import MIB, read_user_text

MAX_SCRIPT_BYTES = 4 * MIB


def scripts_in(folder: Path) -> list[Path]:
    """In the order of their names. Declarations and hidden files are not scripts."""
    found = (path for path in folder.glob("[!.]*") if path.suffix in (".js", ".mjs", ".ts") and path.is_file())
    return sorted((path for path in found if not path.name.endswith(".d.ts")), key=lambda path: path.stem)


def read_script(project: Path, path: str | Path) -> tuple[str, str]:
    """Its path from the project, as errors are to show it, and its text."""
    file = resolve_inside(project, path)
    shown = file.relative_to(project.resolve()).as_posix()
    refuse_secret(file, shown)
    if not file.is_file() or (text := read_user_text(file, MAX_SCRIPT_BYTES)) is None:
        if has_left():
            raise PieError(ErrorCode.NOT_RUN, f"{shown} was not run, since the project has just moved. Try again.")
        hint = did_you_mean(file.name, (each.name for each in scripts_in(file.parent)))
        raise PieError(ErrorCode.NOT_FOUND, f"There is no file {shown} in the project.{hint}")
    return shown, text
