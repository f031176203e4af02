"""From a request for a sound to a WAV file."""

import io
import wave
from typing import NamedTuple

import numpy as np

from pie_contracts.world.makers import MakeSound
from pie_scene.makers.composer import compose
from pie_scene.makers.effects import AMBIENCES, EFFECTS, Clip, Preset
from pie_scene.makers.score import perform, read_score
from pie_scene.makers.synthesis import RATE, Signal, shaped

_PEAK = 0.7
"""Of the loudest effect, which leaves room for music under it."""
_MUSIC_LEVEL = 0.55
_PRESETS: dict[str, Preset] = {name: preset for table in (EFFECTS, AMBIENCES) for name, preset in table.items()}


class Sound(NamedTuple):
    """A file's bytes, and what is in them."""

    wav: bytes
    seconds: float
    loops: bool


def make_sound(args: MakeSound) -> Sound:
    signal, level, loops = _from_preset(args, args.preset) if args.preset else _from_music(args)
    signal = _resampled(signal, args.sample_rate)
    samples = np.round(signal * (32767 * _PEAK * level * args.volume / max(abs(signal).max(), 1e-9)))
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, args.sample_rate, 0, "NONE", ""))
        writer.writeframes(samples.astype(np.int16).tobytes())
    return Sound(file.getvalue(), round(len(samples) / args.sample_rate, 2), loops)


def _resampled(signal: Signal, rate: int) -> Signal:
    """By its spectrum, which drops what the rate cannot hold and keeps a loop seamless."""
    return signal if rate == RATE else np.fft.irfft(np.fft.rfft(signal), round(len(signal) * rate / RATE))


def _from_preset(args: MakeSound, name: str) -> tuple[Signal, float, bool]:
    seconds, level, make = _PRESETS[name]
    clip, loops = Clip(args.seconds or seconds, args.pitch, args.seed), name in AMBIENCES
    return make(clip) if loops else shaped(make(clip), release=clip.seconds / 4), level, loops


def _from_music(args: MakeSound) -> tuple[Signal, float, bool]:
    if args.mood:
        score = compose(args.mood, args.seed, args.instrument, args.tempo)
    else:
        score = read_score(args.notes or "", args.instrument or "pluck", args.tempo or 120)
    loops = args.loop is not False
    return perform(score, args.pitch, loop=loops), _MUSIC_LEVEL if loops else 0.8, loops
