"""A worker's process that serves one host after another, and keeps what it has loaded, such as a model."""

import contextlib
import importlib
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from typing import IO

import trio

from pie_contracts import ErrorCode, PieError
from pie_contracts.bus.codec import to_json
from pie_contracts.bus.wire import Address, Header
from pie_host_process import event_loop, interpreter, parent_pipe, process_groups
from pie_host_process.tasks import background
from pie_host_project.settings import worker_module
from pie_sdk.bus.worker_peer import WorkerPeer
from pie_sdk.client import Client
from pie_sdk.worker import Worker

_POLL_SECONDS = 0.02


class SharedWorker:
    """The parent's handle on the worker's process. Get one from `shared_worker`."""

    def __init__(self, name: str, process: trio.Process, log: IO[bytes]) -> None:
        self._name = name
        self._process = process
        self._log = log

    async def attach(self, address: Address, client: Client) -> None:
        """Move it to the host at this address, and wait until it serves there. `client` is of the same host."""
        assert self._process.stdin
        with contextlib.suppress(trio.BrokenResourceError):
            await self._process.stdin.send_all(f"{to_json(address)}\n".encode())
        while not await self._serves(client):
            if (status := self._process.poll()) is not None:
                self._log.seek(0)
                output_tail = self._log.read().decode(errors="replace")[-2000:]
                message = f"The {self._name} worker ended with status {status}.\n{output_tail}"
                raise PieError(ErrorCode.WORKER_UNAVAILABLE, message.strip())
            await trio.sleep(_POLL_SECONDS)

    async def _serves(self, client: Client) -> bool:
        workers = (await client.call("health", {"checkSeconds": 0}))["workers"]
        return any(each["name"] == self._name and each["state"] == "serving" for each in workers)


@contextlib.asynccontextmanager
async def shared_worker(name: str, env: Mapping[str, str]) -> AsyncIterator[SharedWorker]:
    """It runs for the length of the block, with `env` as its whole environment. Nothing restarts it."""
    with tempfile.TemporaryFile() as log:
        command = ["-m", "pie_cli.evaluation.shared_worker", name]
        process = await interpreter.start_python(
            *command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=env, **process_groups.OWN_SESSION
        )
        assert process.stdin
        try:
            yield SharedWorker(name, process, log)
        finally:
            with trio.CancelScope(shield=True):
                await process.stdin.aclose()
                await process.wait()


class _MovingPeer(WorkerPeer):
    """A worker's peer that outlasts its host, and can be pointed at another."""

    def move_to(self, address: Address) -> None:
        self.locate = lambda: address
        self._connection.cancel()

    def on_no_host(self, error: PieError) -> None:
        pass

    def on_message(self, header: Header, body: bytes) -> None:
        if header.kind != "bye":
            super().on_message(header, body)


async def _serve(worker: Worker) -> None:
    addresses = map(Address.model_validate_json, parent_pipe.follow_stdin(iter))
    first = next(addresses)
    usual = worker._new_peer(lambda: first)
    peer = _MovingPeer(usual.locate, usual.hello, usual.tools)

    async def follow() -> None:
        while True:
            peer.move_to(await trio.to_thread.run_sync(next, addresses, abandon_on_cancel=True))

    async with background() as nursery:
        nursery.start_soon(follow)
        await worker._serve(peer)


if __name__ == "__main__":
    event_loop.run(_serve, importlib.import_module(worker_module(sys.argv[1])).worker)
