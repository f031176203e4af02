"""Finding the workspace's host, or starting one whenever there is none."""

from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.wire import Address
from pie_contracts.host.status import Instance
from pie_host_process.tasks import background
from pie_host_project.discovery import host_of, is_alive, running_hosts
from pie_host_project.home import default_home
from pie_host_project.identity.record import read_record
from pie_host_project.identity.states import claim_state
from pie_host_project.keeper import Keeper, keep_host
from pie_host_project.settings import host_settings
from pie_sdk.runner.background.connection import HostConnection
from pie_sdk.runner.background.thread import OnError

_RECONNECT_SECONDS = 0.1
_MAX_RETRY_SECONDS = 30


class HostLauncher:
    """Keeps a connection to the workspace's host, and runs a host of its own while there is no other."""

    def __init__(self, workspace: Path, state: Path, workers: Sequence[str] | None) -> None:
        self._workspace = workspace
        self._state = state
        self._workers = None if workers is None else list(workers)
        self._id: str | None = None
        self._keeper: Keeper | None = None
        self._abandoned: Instance | None = None
        """What our own host left behind. It names this process as its keeper, so it seems to be alive."""

    def address(self) -> Address:
        if address := self._keeper.address() if self._keeper else self._found():
            return address
        raise PieError(ErrorCode.HOST_NOT_FOUND, f"No host is running for {self._workspace}.")

    def _found(self) -> Instance | None:
        hosts = running_hosts(self._state)
        entry = next((host for host in hosts if host.instance_id == self._id), None) or host_of(self._workspace, hosts)
        if not entry or entry == self._abandoned:
            return None
        self._id, self._workspace = entry.instance_id, Path(entry.project_path)  # It may have been renamed.
        return entry

    async def run(self, connection: HostConnection, report: OnError) -> NoReturn:
        reported, failures = "", 0
        while True:
            try:
                await (connection.connect_once() if self._found() else self._keep_own(connection))
                reported, failures = "", 0
            except PieError as error:
                # With these two, someone else's host is starting or stopping at this very moment.
                if error.code not in (ErrorCode.HOST_ALREADY_RUNNING, ErrorCode.HOST_NOT_FOUND):
                    failures += 1
                    if error.message != reported:
                        reported = error.message
                        report(error)
            await trio.sleep(min(2 ** min(failures, 10) - 1, _MAX_RETRY_SECONDS) or _RECONNECT_SECONDS)

    async def _keep_own(self, connection: HostConnection) -> None:
        async def stay_connected() -> NoReturn:
            while True:
                await connection.connect_once()
                await trio.sleep(_RECONNECT_SECONDS)

        try:
            if not self._id:
                self._workspace.mkdir(parents=True, exist_ok=True)
            elif record := read_record(self._state / "projects" / self._id):
                self._workspace = record.original() or self._workspace
            settings = host_settings(self._workspace, self._workers, spare=False)
            # In a game's own state the path is enough, since an update of the game may replace the folder.
            wanted = None if self._state == default_home() else str(self._workspace)
            self._id = claim_state(self._workspace, self._state, wanted=wanted).state.name
            async with keep_host(settings, {"PIE_HOME": str(self._state)}) as self._keeper, background() as nursery:
                nursery.start_soon(stay_connected)
                await self._keeper.stopped.wait()
        except OSError as error:
            raise PieError(ErrorCode.HOST_UNAVAILABLE, f"A host cannot be started: {error}.") from None
        finally:
            if self._keeper and (left := self._found()) and not is_alive(left, left.pid):
                self._abandoned = left
            self._keeper = None
