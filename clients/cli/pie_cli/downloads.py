"""Getting a model ready for a command that needs one. Nothing is downloaded without a yes."""

from pie_cli.terminal import tell
from pie_cli.terminal_input import agree
from pie_contracts import ErrorCode, PieError, Progress
from pie_contracts.workers.llm import Download, GetModel, ModelInfo, ModelList, NameModel
from pie_contracts.workers.voice import VoiceModel
from pie_sdk import Client


async def ensure_model(client: Client, reference: str | None, *, yes: bool) -> str:
    """The reference of a model that is ready."""
    try:
        info = await get_model(client, reference)
    except PieError as error:
        if error.code == ErrorCode.UNKNOWN_CAPABILITY:
            raise PieError(ErrorCode.WORKER_UNAVAILABLE, "Chat needs the llm worker. Add it to --workers.") from None
        if reference or error.code != ErrorCode.MODEL_NOT_CONFIGURED:
            raise
        # Offer no download if an entry only needs fixing, such as one whose key is unset.
        if (listed := ModelList.model_validate(await client.call("model_list"))).problems:
            raise
        tell(error.message)
        info = await get_model(client, listed.recommended)
    return (await make_ready(client, info, yes=yes)).reference


async def get_model(client: Client, reference: str | None) -> ModelInfo:
    return ModelInfo.model_validate(await client.call("model_get", GetModel(model=reference, wait=False)))


async def make_ready(client: Client, info: ModelInfo, *, yes: bool) -> ModelInfo:
    if not (download := info.download):
        return info
    await _offer(info, download, info.note, yes=yes)
    try:
        return ModelInfo.model_validate(await _download(client, "model_download", info.reference))
    except PieError as error:
        if error.code != ErrorCode.DOWNLOAD_FAILED or not error.details.get("fallback"):
            raise
        tell(error.message)
        fallback = await get_model(client, error.details["fallback"])
    tell(f"{fallback.reference} can be used instead.")
    if not fallback.download:
        tell(fallback.note or fallback.name)
        await _require_yes("Use it?", info, yes=yes)
    return await make_ready(client, fallback, yes=yes)


async def make_voice_ready(client: Client, reference: str, *, yes: bool) -> VoiceModel:
    info = VoiceModel.model_validate(await client.call("voice_model_get", {"model": reference}))
    if not info.download:
        return info
    await _offer(info, info.download, yes=yes)
    return VoiceModel.model_validate(await _download(client, "voice_model_download", reference))


async def _offer(info: ModelInfo | VoiceModel, download: Download, note: str | None = None, *, yes: bool) -> None:
    size = shown_size(download.size_bytes)
    tell(f"{info.reference} is {info.name}, {size} from {download.source} on Hugging Face. {note or ''}".strip())
    await _require_yes(f"Download {size}?", info, yes=yes)


async def _require_yes(question: str, wanted: ModelInfo | VoiceModel, *, yes: bool) -> None:
    if not yes and not (answer := await agree(question)):
        advice = "Nobody answered. Pass --yes to agree." if answer is None else "See `piehost model` for the others."
        raise PieError(ErrorCode.MODEL_NOT_DOWNLOADED, f"{wanted.reference} was not downloaded. {advice}")


async def _download(client: Client, capability: str, reference: str) -> object:
    from rich.console import Console
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), redirect_stdout=False) as bars:
        bar = bars.add_task("Downloading", total=1)

        def advance(progress: Progress) -> None:
            bars.update(bar, completed=progress.fraction, description=progress.message)

        ready = await client.call(capability, NameModel(model=reference), on_progress=advance)
        bars.update(bar, completed=1, description="Downloaded")
    return ready


def shown_size(size_bytes: int) -> str:
    return f"{size_bytes / 1e9:.1f} GB" if size_bytes >= 1e9 else f"{size_bytes / 1e6:.0f} MB"
