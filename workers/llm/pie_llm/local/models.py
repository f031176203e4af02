"""The `local` profile: three models that can be downloaded, and any GGUF file."""

from dataclasses import dataclass
from pathlib import Path

from pie_contracts import ErrorCode, PieError
from pie_contracts.workers.llm import Download, ModelInfo
from pie_host_models.hub import HubSource
from pie_llm.endpoint import COMPLETIONS

PROFILE = "local"
_MAX_COMPACT_FILE_BYTES = 2.3e9  # About 4 billion weights of 4 bits.

_CHATML = """\
{% for message in messages %}<|im_start|>{{ message.role }}
{% if message.role == "assistant" %}{% endif %}{{ message.content }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


@dataclass(frozen=True)
class LocalModel:
    """A GGUF file that the embedded llama.cpp can run, with where to download it from."""

    id: str
    name: str
    path: Path
    context_window: int = 16_384
    note: str | None = None
    sources: tuple[HubSource, ...] = ()
    """Each is tried in turn."""
    reasoning: bool = False
    compact: bool = False
    tiny: bool = False
    """It is too small to follow instructions."""
    template: str | None = None
    """In place of the file's. SmolLM3's has today's date before the prompt, so nothing after it could be cached."""

    @property
    def info(self) -> ModelInfo:
        download = None
        if self.sources and not self.path.is_file():
            first, last = self.sources[0], self.sources[-1]
            download = Download(source=first.repository, size_bytes=first.size_bytes, fallback=last.fallback)
        return ModelInfo(
            provider=PROFILE,
            id=self.id,
            name=self.name,
            api=COMPLETIONS,
            reasoning=self.reasoning,
            context_window=self.context_window,
            max_tokens=self.context_window // 2,
            compact=self.compact,
            note=self.note,
            download=download,
        )


def downloadable_models(folder: Path) -> list[LocalModel]:
    """The most able first."""
    weights = [f"model-0000{part}-of-00002.safetensors" for part in (1, 2)]
    return [
        LocalModel(
            id="default",
            name="Qwen3.5 4B",
            path=folder / "Qwen3.5-4B-Q4_K_M.gguf",
            note="It takes 2.7 GB of disk and about 4 GB of memory (Apache-2.0). It is untested with Pie Host.",
            sources=(
                HubSource("unsloth/Qwen3.5-4B-GGUF", ("Qwen3.5-4B-Q4_K_M.gguf",), 2_740_000_000, f"{PROFILE}/small"),
            ),
            reasoning=True,
        ),
        LocalModel(
            id="small",
            name="SmolLM3 3B",
            path=folder / "SmolLM3-3B-Q4.gguf",
            context_window=4096,
            note="It edits a level and answers questions about it, in about 3 GB of memory (Apache-2.0). If that "
            "file cannot be had, its makers' weights (6.2 GB) are downloaded and converted.",
            sources=(
                HubSource("ggml-org/SmolLM3-3B-GGUF", ("SmolLM3-Q4_K_M.gguf",), 1_915_000_000),
                HubSource(
                    "HuggingFaceTB/SmolLM3-3B",
                    ("config.json", "tokenizer.json", *weights),
                    6_168_000_000,
                    f"{PROFILE}/tiny",
                ),
            ),
            compact=True,
            template=_CHATML,
        ),
        LocalModel(
            id="tiny",
            name="SmolLM2 135M",
            path=folder / "SmolLM2-135M-Instruct-Q8_0.gguf",
            context_window=4096,
            note="A very small model (Apache-2.0). It manages one simple command at a time, and often misunderstands.",
            sources=(
                HubSource(
                    "HuggingFaceTB/SmolLM2-135M-Instruct",
                    ("config.json", "tokenizer.json", "model.safetensors"),
                    271_200_000,
                ),
            ),
            compact=True,
            tiny=True,
            template=_CHATML,
        ),
    ]


def from_file(path: Path) -> LocalModel:
    if not path.is_file():
        raise PieError(ErrorCode.MODEL_NOT_FOUND, f"There is no GGUF file at {path}.")
    return LocalModel(id=str(path), name=path.stem, path=path, compact=path.stat().st_size < _MAX_COMPACT_FILE_BYTES)
