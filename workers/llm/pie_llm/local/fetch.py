"""The child process that downloads a model from the Hugging Face hub, and converts it if it must."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from pie_contracts import Model
from pie_llm.local.child import Report, serve
from pie_llm.local.shelf import Source
from pie_sdk import system


class Fetch(Model):
    source: Source
    staging: str
    target: str


def _run(fetch: Fetch, report: Callable[[Report], None]) -> None:
    source, staging, target = fetch.source, Path(fetch.staging), Path(fetch.target)
    if (free := shutil.disk_usage(target.parent).free) < source.size_bytes:
        raise OSError(f"it needs {source.size_bytes / 1e6:,.0f} MB, and {target.parent} has {free / 1e6:,.0f} MB free")
    _download(source, staging, report)
    model = staging / source.files[0]
    if model.suffix != ".gguf":
        from pie_llm.local.convert import convert

        report(Report(fraction=1, message="Converting"))
        convert(staging, model := staging / target.name)
    with model.open("r+b") as file:
        if file.read(4) != b"GGUF":
            raise ValueError("what arrived is not a GGUF file, so a proxy may have answered for the hub")
        os.fsync(file.fileno())
    model.replace(target)
    system.sync_folder(target.parent)
    report(Report(result=str(target)))


def _download(source: Source, folder: Path, report: Callable[[Report], None]) -> None:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    earlier = 0

    class Reporter(tqdm):  # type: ignore[misc]
        def display(self, *_: object, **__: object) -> None:
            report(Report(fraction=min(max((earlier + self.n) / source.size_bytes, 0), 1), message="Downloading"))

    for name in source.files:
        # The models are public, so the user's token has no reason to travel.
        path = hf_hub_download(source.repository, name, local_dir=folder, token=False, tqdm_class=Reporter)
        earlier += Path(path).stat().st_size


if __name__ == "__main__":
    serve(Fetch, _run)
