"""The child process that is llama.cpp's server."""

import threading
from collections.abc import Callable

from pie_contracts import Model
from pie_sdk.child import Report, serve


class Load(Model):
    path: str
    context_window: int
    key: str
    threads: int


def _run(load: Load, report: Callable[[Report], None]) -> None:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = load.path
    params.n_ctx = load.context_window
    params.n_parallel = 1
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = load.threads
    params.cache_ram_mib = 0  # It would otherwise keep up to 8 GB of old prompts.
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [load.key]
    params.ui = False
    params.verbosity = 1  # Errors only.
    server = xllamacpp.Server(params)
    report(Report(result=server.listening_address))
    threading.Event().wait()


if __name__ == "__main__":
    serve(Load, _run)
