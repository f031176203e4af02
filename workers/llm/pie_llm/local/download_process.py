"""The child process that downloads a chat model: one GGUF file, or a safetensors model to convert."""

from pathlib import Path

from pie_host_models.hub import serve_download
from pie_host_process.jobs import report_progress


def _as_gguf(files: list[Path]) -> Path:
    if (model := files[0]).suffix != ".gguf":
        from pie_llm.local.convert import convert

        model = model.with_name("converted.gguf")
        convert(model.parent, model, lambda fraction: report_progress(fraction, "Converting"))
    with model.open("rb") as file:
        if file.read(4) != b"GGUF":
            raise ValueError("what arrived is not a GGUF file, so a proxy may have answered for the hub")
    return model


if __name__ == "__main__":
    serve_download(_as_gguf)
