"""Reaching a host from the command line: a running one, or one that lives as long as the command."""

from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import trio

from pie_cli.terminal import tell
from pie_cli.trust import settle_trust
from pie_contracts import ErrorCode, PieError
from pie_contracts.host.status import GetHealth, Health, Instance
from pie_host_project import trust
from pie_host_project.discovery import choose_host, host_around, project_around, running_hosts
from pie_host_project.home import state_folder
from pie_host_project.keeper import keep_host
from pie_host_project.settings import host_settings
from pie_host_storage.scratch_state import scratch_state
from pie_sdk import Client
from pie_sdk.client import connect_to, follow

_MAX_START_RACE_SECONDS = 30


@dataclass(frozen=True)
class HostChoice:
    """What `--project`, `--port` and `--instance` say about which host is meant."""

    project: Path | None = None
    port: int | None = None
    instance: str | None = None

    @property
    def names_a_process(self) -> bool:
        return self.port is not None or self.instance is not None

    def find(self) -> Instance:
        return choose_host(self.project, port=self.port, instance_id=self.instance)


def current_project() -> Path:
    """The project of the host or the pie.toml around the working folder, or else that folder."""
    host = host_around(Path.cwd(), running_hosts())
    return Path(host.project_path) if host else project_around(Path.cwd()) or Path.cwd()


def running_host(choice: HostChoice) -> AbstractAsyncContextManager[Client]:
    host = choice.find()
    if choice == HostChoice() and not host_around(Path.cwd(), [host]):
        tell(f"Using the only host, for {host.project_path}.", dim=True)
    return connect_to(follow(host.instance_id))


@asynccontextmanager
async def project_host(choice: HostChoice, *, yes: bool = False) -> AsyncIterator[Client]:
    """The host that is chosen, or else that of the current project. One is started if none runs."""
    if choice == HostChoice():
        choice = HostChoice(current_project())
    if project := None if choice.names_a_process else choice.project:
        running = host_around(project, running_hosts())
        if yes or not running:
            await settle_trust(Path(running.project_path) if running else project.resolve(), yes=yes)
    elif yes:
        await settle_trust(Path(choice.find().project_path), yes=True)
    ours = False
    async with AsyncExitStack() as stack:
        give_up = trio.current_time() + _MAX_START_RACE_SECONDS
        while project and not host_around(project, running_hosts()):
            try:
                await stack.enter_async_context(keep_host(host_settings(project, spare=False)))
                ours = True
            except PieError as error:  # Another command may be starting one at this very moment.
                if error.code != ErrorCode.HOST_ALREADY_RUNNING or trio.current_time() > give_up:
                    raise
        client = await stack.enter_async_context(running_host(choice))
        if ours:
            stack.push_async_callback(_let_other_turns_end, client)
        yield client


async def _let_other_turns_end(client: Client) -> None:
    """Another command may have found our host, and its turn would end with it."""

    async def busy() -> bool:
        with suppress(PieError):  # If the host has gone, the command's own error says so.
            listed = await client.call("session_list", {"principal": "*"})
            return any(session["busy"] for session in listed["sessions"])
        return False

    if await busy():
        tell("Waiting for another client's turn to end. Ctrl-C stops it.", dim=True)
        while await busy():  # noqa: ASYNC110
            await trio.sleep(0.2)
        await trio.sleep(0.5)  # For its client to hear how it ended.


@asynccontextmanager
async def private_host(
    workers: Sequence[str], project: Path | None = None, *, trial: bool = False
) -> AsyncIterator[Client]:
    """An ephemeral host with just these workers. It has no port, nobody else can find it, and it stores nothing.

    A `trial` host loads the project's own code if that is trusted, and refuses every call that would change something.
    """
    with scratch_state() as state:
        settings = host_settings(project or Path.cwd(), list(workers), spare=False, private_state=state)
        settings.read_only = trial
        if trial and trust.is_trusted(state_folder(settings.project)):
            trust.set_trusted(state, True)
        async with keep_host(settings) as keeper, connect_to(keeper.address) as client:
            yield client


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


def model_reference(given: str | None) -> str | None:
    """A relative GGUF path means what it means in this shell, not in the folder where the host was started."""
    return str(Path(given).resolve()) if given and given.lower().endswith(".gguf") and Path(given).is_file() else given


async def get_health(client: Client, *, check_seconds: int = 0) -> Health:
    """With no time for checks it answers at once, and says only which workers serve."""
    return Health.model_validate(await client.call("health", GetHealth(check_seconds=check_seconds)))


async def save_levels(client: Client) -> None:
    """Write the levels' files now, since what runs after a command, such as a commit, expects its edits in them."""
    try:
        await client.call("scene_save")
    except PieError as error:
        if error.code != ErrorCode.UNKNOWN_CAPABILITY:  # A host may run no scene worker.
            raise
