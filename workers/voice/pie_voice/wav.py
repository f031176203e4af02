"""16-bit WAV files in memory."""

import io
import wave
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class Wav:
    """Interleaved 16-bit samples, with their rate."""

    samples: bytes
    rate: int
    channels: int = 1

    @classmethod
    def parse(cls, data: bytes) -> Self:
        """The header's length is not believed: a server that streams writes it before it knows."""
        stream = io.BytesIO(data)
        try:
            with wave.open(stream) as file:
                width, rate, channels = file.getsampwidth(), file.getframerate(), file.getnchannels()
        except (wave.Error, EOFError, RuntimeError):
            raise ValueError("it is not a WAV file") from None
        if width != 2 or channels > 2 or not 8000 <= rate <= 192_000:
            raise ValueError("it is not 16-bit mono or stereo at a usual rate")
        samples = stream.read()
        declared = int.from_bytes(data[-len(samples) - 4 :][:4], "little")
        size = min(declared or len(samples), len(samples))
        return cls(samples[: size - size % (2 * channels)], rate, channels)

    @property
    def seconds(self) -> float:
        return len(self.samples) / (2 * self.channels * self.rate)

    def file(self) -> bytes:
        stream = io.BytesIO()
        with wave.open(stream, "wb") as file:
            file.setparams((self.channels, 2, self.rate, 0, "NONE", ""))
            file.writeframes(self.samples)
        return stream.getvalue()
