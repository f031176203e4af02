"""Any usual audio as 16 kHz mono. It may come from a stranger."""

import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from pie_contracts import PieError
from pie_contracts.workers.voice import VoiceError
from pie_voice.processes.jobs import Clip

RATE = 16_000

Samples = NDArray[np.float32]

# FFmpeg also knows playlists, which would have it open other files and addresses.
_FORMATS = {"format_whitelist": "wav,mp3,ogg,matroska,mov,flac,aac,s16le,f32le", "protocol_whitelist": "none"}
_MIN_RATE, _MAX_RATE = 4_000, 384_000
_MAX_CHANNELS = 8
_MAX_BAD_PACKETS = 2
"""A tag at the end of an MP3, or the piece in which a recorder was stopped."""


def decode(clip: Clip) -> Samples:
    layout, options = None, dict(_FORMATS)
    if pcm := clip.pcm:
        layout = f"{pcm.encoding}le"
        options |= {"sample_rate": str(pcm.sample_rate), "ch_layout": "mono" if pcm.channels == 1 else "stereo"}
    try:
        with _opened(clip) as file, av.open(file, "r", layout, container_options=options) as container:
            pieces = [frame.to_ndarray()[0] for frame in _resampled(container, clip.max_seconds)]
    except (av.FFmpegError, ValueError, OSError):
        raise _invalid("This is not audio, or it is damaged") from None
    return np.concatenate([np.zeros(0), *pieces], dtype=np.float32) / np.float32(32768)


def _opened(clip: Clip) -> BinaryIO:
    try:
        return Path(clip.path).open("rb") if clip.path else io.BytesIO(clip.data)
    except OSError as error:
        raise PieError(VoiceError.MISSING_AUDIO_SOURCE, f"Cannot read {clip.path}: {error.strerror}.") from None


def _resampled(container: InputContainer, max_seconds: float) -> Iterator[av.AudioFrame]:
    if not container.streams.audio:
        raise _invalid("This has no audio track")
    if not (codec := container.streams.audio[0].codec_context):
        raise _invalid("This audio is in an unknown encoding")
    _check_form(codec.sample_rate or RATE, codec.channels)  # Some formats say it only in their frames.
    resampler = av.AudioResampler("s16", "mono", RATE)
    seconds, bad_packets = 0.0, 0
    for packet in container.demux(container.streams.audio[0]):
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            if (bad_packets := bad_packets + 1) > _MAX_BAD_PACKETS:
                raise
            continue
        for frame in frames:
            _check_form(frame.sample_rate, frame.layout.nb_channels)
            # Counted as it is decoded, since a header can lie and a small file can hold hours.
            if (seconds := seconds + frame.samples / frame.sample_rate) > max_seconds:
                message = f"The audio is longer than {max_seconds:g} seconds. Send it in shorter parts."
                raise PieError(VoiceError.RECORDING_TOO_LONG, message)
            frame.pts = None  # A browser's timestamps jitter.
            yield from resampler.resample(frame)
    yield from resampler.resample(None)


def _check_form(rate: int, channels: int) -> None:
    """The work of resampling, and the size of its filter, grow with these and not with the file."""
    if not _MIN_RATE <= rate <= _MAX_RATE or channels > _MAX_CHANNELS:
        limits = f"{_MIN_RATE:,} to {_MAX_RATE:,} Hz and {_MAX_CHANNELS} channels"
        message = f"The audio has {rate:,} Hz and {channels:,} channel(s), and the limits are {limits}. Convert it."
        raise PieError(VoiceError.INVALID_AUDIO, message)


def _invalid(cause: str) -> PieError:
    advice = "Use WAV, MP3, Ogg, WebM, FLAC or M4A, or describe bare samples with `pcm`."
    return PieError(VoiceError.INVALID_AUDIO, f"{cause}. {advice}")
