"""The `local` profile: two models that can be downloaded, and any GGUF file."""

from dataclasses import dataclass
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.llm import Download, ModelInfo
from pie_llm.endpoint import COMPLETIONS
from pie_sdk.hub import Source

PROFILE = "local"


@dataclass(frozen=True)
class LocalModel:
    id: str
    name: str
    path: Path
    context_window: int = 16_384
    note: str | None = None
    source: Source | None = None
    reasoning: bool = False
    verbs_only: bool = False
    """It is too small to call tools freely."""

    @property
    def info(self) -> ModelInfo:
        download = None
        if (source := self.source) and not self.path.is_file():
            download = Download(source=source.repository, size_bytes=source.size_bytes, fallback=source.fallback)
        return ModelInfo(
            provider=PROFILE,
            id=self.id,
            name=self.name,
            api=COMPLETIONS,
            reasoning=self.reasoning,
            context_window=self.context_window,
            max_tokens=self.context_window // 2,
            note=self.note,
            download=download,
        )


def shelf(folder: Path) -> list[LocalModel]:
    """The better one first."""
    return [
        LocalModel(
            id="default",
            name="Qwen3.5 4B",
            path=folder / "Qwen3.5-4B-Q4_K_M.gguf",
            note="It takes 2.7 GB of disk and about 4 GB of memory (Apache-2.0). It is untested with Pie Host.",
            source=Source("unsloth/Qwen3.5-4B-GGUF", ("Qwen3.5-4B-Q4_K_M.gguf",), 2_740_000_000, f"{PROFILE}/tiny"),
            reasoning=True,
        ),
        LocalModel(
            id="tiny",
            name="SmolLM2 135M",
            path=folder / "SmolLM2-135M-Instruct-Q8_0.gguf",
            context_window=2048,
            note="A very small model (Apache-2.0). It manages one simple command at a time, and does not converse.",
            source=Source(
                "HuggingFaceTB/SmolLM2-135M-Instruct",
                ("config.json", "tokenizer_config.json", "tokenizer.json", "model.safetensors"),
                271_200_000,
            ),
            verbs_only=True,
        ),
    ]


def from_file(path: Path) -> LocalModel:
    if not path.is_file():
        raise PieError(ErrorCode.MODEL_NOT_FOUND, f"There is no GGUF file at {path}.")
    return LocalModel(id=str(path), name=path.stem, path=path)
