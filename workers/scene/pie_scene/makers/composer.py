"""Eight bars of music for a mood: a melody over chords, a bass and drums.

Pitches are worked out as degrees of the scale, in which 0 is the key note and 7 is its octave.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from pie_contracts.world.makers import Instrument, Mood
from pie_scene.makers.score import Drum, Note, Score

T = TypeVar("T")

_MAJOR, _MINOR, _HARMONIC_MINOR = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10), (0, 2, 3, 5, 7, 8, 11)
_BRIGHT = ((0, 4, 5, 3, 0, 4, 3, 4), (0, 5, 3, 4, 0, 5, 1, 4), (0, 3, 0, 4, 0, 3, 1, 4))
_BOLD = ((0, 5, 2, 6, 0, 5, 3, 6), (0, 6, 5, 6, 0, 6, 5, 4), (0, 2, 6, 3, 0, 2, 5, 6))
_DARK = ((0, 0, 5, 4, 0, 0, 3, 4), (0, 5, 0, 4, 0, 5, 3, 4), (0, 3, 0, 4, 0, 3, 5, 4))
_LIVELY = ((1, 0.5, 0.5, 1, 1), (0.5, 0.5, 1, 0.5, 0.5, 1), (1.5, 0.5, 1, 1), (1, 1, 0.5, 0.5, 1), (1.5, 0.5, 1.5, 0.5))
_SLOW = ((2, 1, 1), (1, 1, 2), (1.5, 0.5, 2), (3, 1))
_ENDINGS = ((1, 1, 2), (1.5, 0.5, 2), (1, 3))
_LOWEST, _HIGHEST = -1, 9


class _Style(NamedTuple):
    """A pattern has a character for each half beat of a bar: which note of the chord or which drum, or a dot."""

    tempo: float
    key: int
    scale: Sequence[int]
    progressions: Sequence[Sequence[int]]
    rhythms: Sequence[Sequence[float]]
    lead: Instrument
    arpeggio: str
    bass: str
    drums: str = "........"


_STYLES: dict[Mood, _Style] = {
    "happy": _Style(124, 72, _MAJOR, _BRIGHT, _LIVELY, "chip", ".1.2.1.2", "0.2.0.2.", "khshkhsh"),
    "adventure": _Style(132, 69, _MINOR, _BOLD, _LIVELY, "flute", "01210121", "0..00.2.", "khshkksh"),
    "calm": _Style(80, 72, _MAJOR, _BRIGHT, _SLOW, "bell", "0123.21.", "0...2..."),
    "sad": _Style(72, 69, _MINOR, _BOLD, _SLOW, "flute", "0.2.3.2.", "0......."),
    "tense": _Style(140, 64, _HARMONIC_MINOR, _DARK, _SLOW, "chip", "02020212", "00000000", "khhkshhh"),
    "spooky": _Style(76, 74, _HARMONIC_MINOR, _DARK, _SLOW, "bell", "0..2..1.", "0.......", "kk......"),
}
_CHORD = (0, 2, 4, 7)
_DRUMS: dict[str, tuple[Drum, float]] = {"k": ("kick", 0.8), "s": ("snare", 0.35), "h": ("hat", 0.12)}


def compose(mood: Mood, seed: int, lead: Instrument | None, tempo: float | None) -> Score:
    style, random = _STYLES[mood], np.random.RandomState(seed)
    chords = _pick(random, style.progressions)

    def pitch(degree: int, octave: int = 0) -> int:
        return style.key + 12 * (degree // 7 + octave) + style.scale[degree % 7]

    melody = _melody(random, chords, style.rhythms)
    notes = [Note(lead or style.lead, start, length, pitch(degree), 0.8) for start, length, degree in melody]
    for bar, chord in enumerate(chords):
        root = chord - 7 * (chord > 3)
        notes += [Note("pad", 4 * bar, 4, pitch(root + step, -1), 0.2) for step in _CHORD[:3]]
        for start, length, mark in _steps(style.arpeggio, bar):
            notes.append(Note("pluck", start, min(length, 1), pitch(root + _CHORD[int(mark)], -1), 0.3))
        for start, length, mark in _steps(style.bass, bar):
            notes.append(Note("bass", start, length, pitch(root + _CHORD[int(mark)], -2), 0.55))
        notes += [Note(_DRUMS[mark][0], start, 0.5, 0, _DRUMS[mark][1]) for start, _, mark in _steps(style.drums, bar)]
    return Score(notes, 4 * len(chords), tempo or style.tempo)


def _melody(
    random: np.random.RandomState, chords: Sequence[int], rhythms: Sequence[Sequence[float]]
) -> list[tuple[float, float, int]]:
    """Two phrases that begin alike. Strong beats are notes of the chord, and the others step on from them."""
    first, second, ending = _pick(random, rhythms), _pick(random, rhythms), _pick(random, _ENDINGS)
    notes: list[tuple[float, float, int]] = []
    degree, direction = _pick(random, (0, 2, 4)), 1
    for bar, (chord, rhythm) in enumerate(zip(chords, (first, second, first, ending) * 2, strict=True)):
        if bar in (4, 5):
            notes += [(start + 16, length, each) for start, length, each in notes if start // 4 == bar - 4]
            degree = notes[-1][2]
            continue
        at = 0.0
        for length in rhythm:
            if not _LOWEST + 1 < degree + direction < _HIGHEST - 1 or random.rand() < 0.25:
                direction = 1 if degree <= _LOWEST + 2 else -1 if degree >= _HIGHEST - 2 else -direction
            degree += direction
            while (at % 2 == 0 or length >= 1) and (degree - chord) % 7 not in _CHORD:
                degree += direction
            notes.append((4 * bar + at, length, degree))
            at += length
    return notes


def _steps(pattern: str, bar: int) -> Iterator[tuple[float, float, str]]:
    """Each mark lasts until the next."""
    for place, mark in enumerate(pattern):
        if mark != ".":
            rest = pattern[place + 1 :]
            yield 4 * bar + place / 2, (1 + len(rest) - len(rest.lstrip("."))) / 2, mark


def _pick(random: np.random.RandomState, choices: Sequence[T]) -> T:
    return choices[random.randint(len(choices))]
