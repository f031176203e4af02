"""The voice models that can be downloaded to run on this machine."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.llm import Download
from pie_contracts.workers.voice import VoiceError, VoiceModel
from pie_host_models import hub
from pie_host_process.extras import require_extra
from pie_host_project.home import pie_home
from pie_sdk import Call

Task = Literal["transcription", "speech"]

VOICE_FILE = "voice.onnx"
"""In a Piper voice's folder. Piper looks for its settings under the same name with `.json` added."""

_WHISPER_FILES = ("model.safetensors", "config.json", "generation_config.json", "tokenizer.json")


@dataclass(frozen=True)
class DownloadableModel:
    """A Whisper model or a Piper voice from the Hugging Face hub."""

    id: str
    name: str
    task: Task
    source: hub.HubSource

    @property
    def reference(self) -> str:
        return f"local/{self.id}"

    @property
    def folder(self) -> Path:
        return pie_home() / "models" / self.id

    @property
    def info(self) -> VoiceModel:
        wanted = Download(source=self.source.repository, size_bytes=self.source.size_bytes)
        return VoiceModel(reference=self.reference, name=self.name, download=None if self.folder.is_dir() else wanted)

    def location(self) -> Path:
        """What its library is to load."""
        if not self.folder.is_dir():
            advice = f"Run `piehost model download {self.reference}`."
            message = f"{self.reference} has not been downloaded. {advice}"
            raise PieError(ErrorCode.MODEL_NOT_DOWNLOADED, message, {"model": self.reference})
        return self.folder if self.task == "transcription" else self.folder / VOICE_FILE

    async def download(self, call: Call) -> None:
        if not self.folder.is_dir():
            require_libraries(self.task)
            await hub.download(self.reference, self.source, self.folder, "pie_voice.processes.download", call.progress)


def require_libraries(task: Task) -> None:
    if task == "transcription":
        require_extra(VoiceError.NOT_INSTALLED, "voice", "faster_whisper", "av", "safetensors")
    else:
        require_extra(VoiceError.NOT_INSTALLED, "speech", "piper", "huggingface_hub")


def _whisper(size: str, megabytes: int) -> DownloadableModel:
    source = hub.HubSource(f"openai/whisper-{size}", _WHISPER_FILES, megabytes * 1_000_000)
    return DownloadableModel(f"whisper-{size}", f"Whisper {size}", "transcription", source)


def _piper(locale: str, speaker: str, quality: str, megabytes: int) -> DownloadableModel:
    name = f"{locale}-{speaker}-{quality}"
    path = f"{locale[:2]}/{locale}/{speaker}/{quality}/{name}.onnx"
    source = hub.HubSource("rhasspy/piper-voices", (path, f"{path}.json"), megabytes * 1_000_000)
    return DownloadableModel(f"piper-{speaker}", f"Piper's {name}", "speech", source)


LOCAL_MODELS = {
    model.reference: model
    for model in (
        _whisper("tiny", 154),
        _whisper("base", 293),
        _whisper("small", 970),
        _piper("en_US", "ljspeech", "medium", 64),
        _piper("en_US", "john", "medium", 64),
        _piper("en_GB", "cori", "high", 115),
    )
}
