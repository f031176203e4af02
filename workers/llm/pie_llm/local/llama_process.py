"""The child process that is llama.cpp's server."""

import os

from pie_contracts import Model
from pie_host_process import system
from pie_host_process.jobs import serve
from pie_llm.local.hardware import has_gpu, usable_cores

_running: list[object] = []  # A server stops when it is collected.


class LoadModel(Model):
    """The child's job: serve a GGUF file. The result is the server's address."""

    path: str
    context_window: int
    key: str
    slots: int
    template: str | None = None
    cache_folder: str


def _start(load: LoadModel) -> str:
    # It has a thread for each core, and gives way to the host and to a game. By default a thread that waits for the
    # others spins for milliseconds, so they would all crawl whenever one of them lost its core.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    system.lower_priority()
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = load.path
    params.n_ctx = load.context_window * load.slots
    params.chat_template = load.template or ""
    params.slot_save_path = load.cache_folder + os.sep
    params.n_parallel = load.slots
    if not has_gpu():  # On a CPU it is a fifth slower.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = usable_cores()
    params.cache_ram_mib = 0  # It would otherwise keep up to 8 GB of old prompts.
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [load.key]
    params.ui = False
    params.verbosity = 1  # Errors only.
    _running.append(server := xllamacpp.Server(params))
    return str(server.listening_address)


if __name__ == "__main__":
    serve(LoadModel, _start)
