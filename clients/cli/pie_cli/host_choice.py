"""Which host a command is about."""

from pathlib import Path
from typing import NamedTuple

from pie_cli.terminal import tell
from pie_contracts import ErrorCode, PieError
from pie_host_project.discovery import Entry, choose_among, host_around, project_around, running_entries
from pie_host_project.home import state_folder


class HostChoice(NamedTuple):
    """What `--project`, `--port` and `--instance` say about which host is meant."""

    project: Path | None = None
    port: int | None = None
    instance: str | None = None

    @property
    def names_a_process(self) -> bool:
        return self.port is not None or self.instance is not None

    def or_current_project(self) -> "HostChoice":
        return HostChoice(current_project()) if self == HostChoice() else self

    def find(self) -> Entry:
        return choose_among(running_entries(), self.project, port=self.port, instance_id=self.instance)

    def find_and_tell(self) -> Entry:
        """As `find`. The user is told if it is only the host for lack of another."""
        host = self.find()
        if self == HostChoice() and not host_around(Path.cwd(), [host]):
            tell(f"Using the only host, for {host.project_path}.", dim=True)
        return host


def current_project() -> Path:
    """The project of the host or the pie.toml around the working folder, or else that folder."""
    host = host_around(Path.cwd(), running_entries())
    return Path(host.project_path) if host else project_around(Path.cwd()) or Path.cwd()


def stored_state(choice: HostChoice) -> Path:
    """The state folder of the nearest folder that is a project or has had a host, or else of the host chosen."""
    folder = (choice.project or Path.cwd()).resolve()
    if choice.project and not folder.is_dir() and not state_folder(folder).is_dir():
        raise PieError(ErrorCode.NOT_FOUND, f"There is no folder {folder}.")
    names_a_process = choice.port or choice.instance  # A script's `--instance "$ID"` may be empty.
    if not names_a_process:
        top = project_around(folder)
        for each in (folder, *folder.parents):
            if each == top or state_folder(each).is_dir():
                return state_folder(each)
    try:
        return state_folder(Path(choice.find().project_path))
    except PieError as error:
        if names_a_process or error.code != ErrorCode.HOST_NOT_FOUND:
            raise
        raise PieError(error.code, f"No host has run in {folder}. Name the project with --project.") from None
