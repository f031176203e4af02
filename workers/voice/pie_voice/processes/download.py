"""The child process that downloads a Whisper model or a Piper voice."""

import json
from pathlib import Path

from pie_host_models.hub import serve_download
from pie_host_process.jobs import report_progress
from pie_voice.models.local import VOICE_FILE


def _prepare(files: list[Path]) -> Path:
    (folder := files[0].with_name("ready")).mkdir()
    if files[0].suffix == ".onnx":
        network, settings = files
        try:
            json.loads(settings.read_bytes())
        except ValueError:
            raise ValueError("what arrived is not a voice, so a proxy may have answered for the hub") from None
        network.replace(folder / VOICE_FILE)
        settings.replace(folder / f"{VOICE_FILE}.json")
    else:
        from pie_voice.processes.whisper_conversion import convert

        report_progress(1, "Converting")
        convert(files[0].parent, folder)
    return folder


if __name__ == "__main__":
    serve_download(_prepare)
