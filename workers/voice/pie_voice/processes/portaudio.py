"""Loading PortAudio, which is a library of the system's on Linux."""

from typing import Any

from pie_contracts import PieError


def load(code: str) -> Any:
    try:
        import sounddevice
    except OSError:
        advice = "Install it: on Debian and Ubuntu, `apt install libportaudio2`."
        raise PieError(code, f"The PortAudio library is missing. {advice}") from None
    return sounddevice
