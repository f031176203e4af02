"""Sound effects and ambient loops."""

from collections.abc import Callable, Sequence

import numpy as np

from pie_contracts.world.makers import Ambience, Effect
from pie_scene.makers.synthesis import (
    BELL,
    RATE,
    SAW,
    SINE,
    SQUARE,
    TRIANGLE,
    Signal,
    Timbre,
    hertz,
    mix_in,
    noise,
    shaped,
    times,
    tone,
)


class Clip:
    """What a preset is written with. Its times are shares of the clip, so that it can have any length and pitch."""

    def __init__(self, seconds: float, pitch: float, seed: int) -> None:
        self.random = np.random.RandomState(seed)
        self.pitch = pitch * (2 ** self.random.uniform(-0.25, 0.25) if seed else 1)
        self.age = times(seconds)
        self.seconds = len(self.age) / RATE
        self.progress = self.age / self.seconds

    def fading(self, rate: float) -> Signal:
        return np.exp(-rate * self.progress)

    def glide(self, timbre: Timbre, *frequencies: float, wobble: float = 0) -> Signal:
        """Through these frequencies, evenly spaced in time."""
        path = np.interp(self.progress, np.linspace(0, 1, len(frequencies)), np.log(frequencies))
        return tone(self.pitch * np.exp(path + wobble * np.sin(2 * np.pi * 24 * self.age)), timbre)

    def hiss(self, low: float, high: float) -> Signal:
        return noise(self.random, len(self.age), low * self.pitch, high * self.pitch)

    def run(self, timbre: Timbre, step: float, notes: Sequence[float | Sequence[float]], ring: float = 2) -> Signal:
        """Notes or chords, each `step` after the last. One rings for `ring` steps, and the last to the end."""
        track = 0 * self.age
        for place, chord in enumerate(notes):
            share = 1 - place * step if place == len(notes) - 1 else min(ring * step, 1 - place * step)
            age, voices = times(share * self.seconds), np.atleast_1d(chord)
            sound = sum((tone(0 * age + self.pitch * hertz(note), timbre, 1.5) for note in voices), 0 * age)
            sound *= np.exp(-(4 if place == len(notes) - 1 else 2) * age / age[-1]) / np.sqrt(len(voices))
            mix_in(track, place * step * self.seconds, shaped(sound, 0.003, 0.015))
        return track

    def swell(self, a_second: float) -> Signal:
        """A slow wander between 0 and 1 that ends where it began."""
        turns = range(1, max(2, round(a_second * self.seconds)) + 1)
        wave = sum((np.sin(2 * np.pi * (n * self.progress + self.random.rand())) / n for n in turns), 0 * self.age)
        return (wave - float(wave.min())) / (float(np.ptp(wave)) + 1e-12)

    def patter(self, a_second: float, low: float, high: float) -> Signal:
        """Short ticks at random."""
        track, age = 0 * self.age, times(0.02)
        for _ in range(round(a_second * self.seconds)):
            tick = noise(self.random, len(age), low * self.pitch, high * self.pitch) * np.exp(-300 * age)
            mix_in(track, self.random.rand() * self.seconds, shaped(tick, 0.001) * self.random.rand() ** 2)
        return track

    def drone(self, frequency: float, timbre: Timbre) -> Signal:
        """A whole number of cycles."""
        return tone(0 * self.age + max(1, round(frequency * self.pitch * self.seconds)) / self.seconds, timbre)


def _explosion(c: Clip) -> Signal:
    blast = c.hiss(600, 3500) * c.fading(18) * 0.6 + c.hiss(150, 800) * c.fading(7) + c.hiss(35, 160) * c.fading(4)
    return np.tanh(blast + c.glide(SINE, 110, 40, 30, 28) * c.fading(7))


def _whoosh(c: Clip) -> Signal:
    def passing(middle: float) -> Signal:
        return np.exp(-(((c.progress - middle) / 0.17) ** 2))

    return c.hiss(250, 700) * (passing(0.3) + passing(0.62)) * 0.5 + c.hiss(900, 2200) * passing(0.42)


def _splash(c: Clip) -> Signal:
    spray = c.hiss(700, 4000) * c.fading(6) * (0.5 + c.swell(30)) * 0.6
    return spray + c.glide(SINE, 180, 700, 900) * c.fading(14) + c.run(SINE, 0.11, [76, 83, 79, 88, 81, 86], 0.6) * 0.12


def _wind(c: Clip) -> Signal:
    gust = c.swell(0.6)
    return c.hiss(60, 300) * (0.5 + 0.4 * gust) + c.hiss(450, 750) * gust**2 * 0.7


Preset = tuple[float, float, Callable[[Clip], Signal]]
"""Its usual seconds, its loudness beside the others, and how it is made."""

EFFECTS: dict[Effect, Preset] = {
    "coin": (0.45, 0.7, lambda c: c.run(SQUARE, 0.16, [83, 88], 1.2)),
    "pickup": (0.4, 0.8, lambda c: c.run(BELL, 0.13, [79, 84, 91])),
    "powerup": (0.8, 0.8, lambda c: c.run(SQUARE, 0.07, [60, 64, 67, 72, 76, 79, 84, (84, 88)])),
    "jump": (0.22, 0.7, lambda c: c.glide(SQUARE, 200, 340, 500, 600) * c.fading(2.5)),
    "land": (0.16, 0.7, lambda c: (c.glide(TRIANGLE, 170, 70, 55) + c.hiss(200, 900) * c.fading(6)) * c.fading(5)),
    "step": (0.1, 0.4, lambda c: (c.hiss(250, 1400) + c.glide(SINE, 150, 80) * 0.7) * c.fading(7)),
    "bounce": (0.4, 0.8, lambda c: c.glide(TRIANGLE, 130, 330, 380, 400, wobble=0.1) * c.fading(4)),
    "hit": (0.18, 1, lambda c: (c.glide(SQUARE, 280, 90, 60) + c.hiss(400, 3000) * c.fading(6) * 1.5) * c.fading(5)),
    "hurt": (0.35, 0.9, lambda c: c.glide(SAW, 460, 260, 130, wobble=0.09) * c.fading(3)),
    "shoot": (0.22, 0.7, lambda c: c.glide(SAW, 1500, 560, 300, 190) * c.fading(4)),
    "explosion": (1.3, 1, _explosion),
    "whoosh": (0.45, 0.6, _whoosh),
    "splash": (0.7, 0.8, _splash),
    "click": (0.06, 0.5, lambda c: (c.glide(TRIANGLE, 1100, 800) + c.hiss(2000, 5000) * c.fading(20)) * c.fading(7)),
    "error": (0.4, 0.7, lambda c: c.run(SQUARE, 0.35, [55, 50], 0.9)),
    "win": (1.8, 0.9, lambda c: c.run(SQUARE, 0.07, [67, 72, 76, 79, 76, 79, (72, 76, 79, 84)])),
    "lose": (1.8, 0.9, lambda c: c.run(SAW, 0.15, [67, 66, 65, (52, 64)], 1.2)),
}
AMBIENCES: dict[Ambience, Preset] = {
    "wind": (8, 0.5, _wind),
    "rain": (6, 0.4, lambda c: c.hiss(700, 5000) * 0.3 + c.hiss(80, 400) * 0.15 + c.patter(70, 1200, 4500)),
    "fire": (6, 0.5, lambda c: c.hiss(50, 260) * (0.2 + 0.2 * c.swell(4)) + c.patter(14, 900, 4000) * 1.4),
    "hum": (3, 0.5, lambda c: c.drone(90, SAW) + c.drone(90.7, TRIANGLE) * 0.3 + c.hiss(100, 400) * 0.08),
}
