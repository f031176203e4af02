"""Getting a local model. The work is done by a child, so that cancelling it is killing a process."""

import shutil
from collections.abc import Callable

from pie_contracts import ErrorCode, PieError
from pie_llm.local.child import Child, ChildFailedError, Report
from pie_llm.local.fetch import Fetch
from pie_llm.local.shelf import LocalModel, require_extra
from pie_llm.locking import locked
from pie_sdk.home import private_folder
from pie_sdk.storage import writing


async def download(model: LocalModel, on_progress: Callable[[Report], None]) -> None:
    """The model's file appears whole or not at all. Of two hosts that want it, one waits for the other."""
    if not (source := model.source) or model.path.is_file():
        return
    require_extra(ErrorCode.DOWNLOAD_FAILED, "xllamacpp", "huggingface_hub", "gguf", "safetensors")
    with writing(model.path.parent):
        private_folder(model.path.parent)
    async with locked(model.path):
        if model.path.is_file():
            return
        staging = model.path.with_name(f".{model.path.name}.partial")
        shutil.rmtree(staging, ignore_errors=True)  # What a killed worker left.
        child = await Child.start("pie_llm.local.fetch")
        try:
            await child.order(Fetch(source=source, staging=str(staging), target=str(model.path)), on_progress)
        except ChildFailedError as error:
            message = f"Cannot download {model.info.reference} ({source.repository}): {error}."
            details = {"fallback": source.fallback} if source.fallback else None
            raise PieError(ErrorCode.DOWNLOAD_FAILED, message, details) from None
        finally:
            await child.stop()
            shutil.rmtree(staging, ignore_errors=True)
