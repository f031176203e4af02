"""Getting a model from the Hugging Face hub. A child does the work, so that cancelling it is killing a process."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pie_contracts import ErrorCode, Model, PieError
from pie_host_process import filesystem
from pie_host_process.child import ChildFailedError
from pie_host_process.jobs import JobProcess, OnProgress, report_progress, serve
from pie_host_project.secrets.keys import without_keys
from pie_host_storage.atomic import private_folder, writing
from pie_host_storage.locks import locked


@dataclass(frozen=True)
class HubSource:
    """A model's files in one repository. `fallback` names the model to offer if they cannot be had."""

    repository: str
    files: tuple[str, ...]
    size_bytes: int
    fallback: str | None = None


class _Fetch(Model):
    source: HubSource
    staging: str
    target: str


async def download(reference: str, source: HubSource, target: Path, fetcher: str, on_progress: OnProgress) -> None:
    """`target` appears whole or not at all. Of two hosts that want it, one waits for the other.

    `fetcher` is a module that calls `serve_download`.
    """
    with writing(target.parent):
        private_folder(target.parent)
    async with locked(target):
        if target.exists():
            return
        staging = target.with_name(f".{target.name}.partial")
        shutil.rmtree(staging, ignore_errors=True)  # What a killed worker left.
        child = await JobProcess.start_module(fetcher, without_keys())
        try:
            await child.run(_Fetch(source=source, staging=str(staging), target=str(target)), on_progress)
        except ChildFailedError as error:
            message = f"Cannot download {reference} ({source.repository}): {error}."
            details = {"fallback": source.fallback} if source.fallback else None
            raise PieError(ErrorCode.DOWNLOAD_FAILED, message, details) from None
        finally:
            await child.stop()
            shutil.rmtree(staging, ignore_errors=True)


def serve_download(prepare: Callable[[list[Path]], Path]) -> None:
    """The child's end. `prepare` checks or converts the source's files, and returns the file or folder to keep."""

    def run(fetch: _Fetch) -> None:
        size, target = fetch.source.size_bytes, Path(fetch.target)
        if (free := shutil.disk_usage(target.parent).free) < size:
            raise OSError(f"it needs {size / 1e6:,.0f} MB, and {target.parent} has {free / 1e6:,.0f} MB free")
        model = prepare(_fetch(fetch.source, Path(fetch.staging)))
        for path in model.iterdir() if model.is_dir() else [model]:
            with path.open("r+b") as file:
                os.fsync(file.fileno())
        model.replace(target)
        filesystem.sync_folder(target.parent)

    serve(_Fetch, run)


def _fetch(source: HubSource, folder: Path) -> list[Path]:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    earlier = 0

    class Reporter(tqdm):  # type: ignore[misc]
        def display(self, *_: object, **__: object) -> None:
            report_progress(min(max((earlier + self.n) / source.size_bytes, 0), 1), "Downloading")

    for name in source.files:
        # The models are public, so the user's token has no reason to travel.
        path = hf_hub_download(source.repository, name, local_dir=folder, token=False, tqdm_class=Reporter)
        earlier += Path(path).stat().st_size
    return [folder / name for name in source.files]
