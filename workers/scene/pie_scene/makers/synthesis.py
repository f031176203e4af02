"""The parts that sounds are made of: tones, noise, envelopes and filters. A signal is an array of samples."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.float64]
Timbre = Mapping[float, float]
"""The strength of each partial, by its multiple of the frequency."""

RATE = 44_100
SINE: Timbre = {1: 1}
TRIANGLE: Timbre = {1: 1, 3: -1 / 9, 5: 1 / 25, 7: -1 / 49}
SQUARE: Timbre = {n: 0.85 ** (n - 1) / n for n in range(1, 12, 2)}
SAW: Timbre = {n: 0.8 ** (n - 1) / n for n in range(1, 9)}
BELL: Timbre = {1: 1, 2: 0.35, 3: 0.12, 4.2: 0.08}

_HIGHEST_PARTIAL = 12_000


def times(seconds: float) -> Signal:
    return np.arange(max(2, round(seconds * RATE)), dtype=np.float64) / RATE


def hertz(note: float) -> float:
    """Of a MIDI note, in which 60 is middle C."""
    return float(440 * 2 ** ((note - 69) / 12))


def tone(frequency: Signal, timbre: Timbre, mellowing: float = 0) -> Signal:
    """Summed from sines, so nothing aliases. Higher partials die away sooner, by `mellowing` a second for each."""
    phase, age = 2 * np.pi * np.cumsum(frequency) / RATE, np.arange(len(frequency)) / RATE
    total = np.zeros(len(frequency))
    for multiple, strength in timbre.items():
        if multiple == 1 or multiple * frequency.max() < _HIGHEST_PARTIAL:
            total += (
                strength * np.sin(multiple * phase) * (np.exp(-mellowing * (multiple - 1) * age) if mellowing else 1)
            )
    return total


def shaped(signal: Signal, attack: float = 0.002, release: float = 0.01) -> Signal:
    """It rises from silence and returns to it over these many seconds, and so cannot click."""
    age = np.arange(len(signal)) / RATE
    rise, fall = np.minimum(age / attack, 1), np.minimum(age[::-1] / release, 1)
    envelope: Signal = (np.sin(rise * np.pi / 2) * np.sin(fall * np.pi / 2)) ** 2
    return signal * envelope


def filtered(signal: Signal, low: float, high: float) -> Signal:
    """What is between two frequencies, with gentle slopes. It is circular, so a loop stays seamless."""
    frequency = np.fft.rfftfreq(len(signal), 1 / RATE)
    gain = (frequency / low) ** 2 / np.sqrt((1 + (frequency / low) ** 4) * (1 + (frequency / high) ** 4))
    return np.fft.irfft(np.fft.rfft(signal) * gain, len(signal))


def noise(random: np.random.RandomState, length: int, low: float, high: float) -> Signal:
    """About as loud as a sine, in any band."""
    band = filtered(random.standard_normal(length), low, high)
    return band / (2 * float(band.std()) + 1e-12)


def mix_in(track: Signal, start: float, signal: Signal) -> None:
    """At `start` seconds. What runs past the track's end goes on at its beginning."""
    at = round(start * RATE) % len(track)
    while len(signal):
        part, signal = signal[: len(track) - at], signal[len(track) - at :]
        track[at : at + len(part)] += part
        at = 0


def with_reverb(track: Signal, seconds: float, amount: float) -> Signal:
    """Circular too."""
    age = times(seconds)
    echoes = noise(np.random.RandomState(1), len(age), 300, 3500) * np.exp(-6 * age / seconds)
    echoes *= amount / np.sqrt(np.sum(echoes**2))
    length, mixed = 1 << (len(track) + len(echoes)).bit_length(), track.copy()  # Other lengths can be far slower.
    mix_in(mixed, 0.02, np.fft.irfft(np.fft.rfft(track, length) * np.fft.rfft(echoes, length)))
    return mixed
