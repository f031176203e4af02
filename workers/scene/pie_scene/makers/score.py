"""Music as notes: reading them from text, and playing them on a few instruments."""

import re
from functools import cache
from typing import Literal, NamedTuple, cast, get_args

import numpy as np

from pie_contracts import ErrorCode, PieError
from pie_contracts.errors import nearest_or_all
from pie_contracts.world.makers import Instrument
from pie_scene.makers.synthesis import (
    BELL,
    SAW,
    SINE,
    SQUARE,
    Signal,
    Timbre,
    hertz,
    mix_in,
    noise,
    shaped,
    times,
    tone,
    with_reverb,
)

Drum = Literal["kick", "snare", "hat"]
MAX_SECONDS = 60
_MAX_NOTE_SECONDS = 1200
_RING_OUT_SECONDS = 1.2
_NOTE = re.compile(r"([A-Ga-g])([#b]?)([0-8]?)")
_LENGTH = re.compile(r"(\d*\.?\d+)(?:/([1-9]\d*))?")
_SEMITONES = {"c": 0, "d": 2, "e": 4, "f": 5, "g": 7, "a": 9, "b": 11}
_FORMS = 'Write "C4", "F#3:2" (two beats), "Bb4:1/2", "-" (a rest) or "C4+E4+G4", with spaces between.'


class Note(NamedTuple):
    """Its start and length are in beats, and its pitch is a MIDI note."""

    voice: Instrument | Drum
    start: float
    length: float
    pitch: float = 0
    strength: float = 1


class Score(NamedTuple):
    """A piece, with its length in beats."""

    notes: list[Note]
    beats: float
    tempo: float


class _Sound(NamedTuple):
    """An instrument. Its times are seconds, and its rates are for each second."""

    timbre: Timbre
    attack: float
    decay: float
    release: float
    mellowing: float = 0
    vibrato: float = 0
    gain: float = 1


_INSTRUMENTS: dict[str, _Sound] = {
    "pluck": _Sound(SAW, 0.004, 3.5, 0.15, mellowing=3),
    "bell": _Sound(BELL, 0.003, 2.5, 0.7, mellowing=2),
    "flute": _Sound({1: 1, 2: 0.22, 3: 0.1}, 0.04, 0.4, 0.1, vibrato=0.005, gain=0.65),
    "chip": _Sound(SQUARE, 0.004, 2, 0.04, vibrato=0.003, gain=0.75),
    "pad": _Sound({1: 1, 1.004: 0.5, 2: 0.3, 3.003: 0.12}, 0.3, 0.15, 0.5, gain=0.45),
    "bass": _Sound({1: 1, 2: 0.55, 3: 0.25, 4: 0.1}, 0.006, 1.5, 0.06, mellowing=1.5, gain=0.8),
}


def read_score(text: str, instrument: Instrument, tempo: float) -> Score:
    notes: list[Note] = []
    beats = 0.0
    for line in re.split(r"[\n;]", text):
        voice, at = instrument, 0.0
        if named := re.match(r"\s*([A-Za-z]{3,})\s*:", line):
            if named[1].lower() not in (known := get_args(Instrument)):
                raise _wrong(f'there is no instrument "{named[1][:40]}".{nearest_or_all(named[1], known)}')
            voice, line = cast(Instrument, named[1].lower()), line[named.end() :]
        for word in re.findall(r"[^\s,|]+", line):
            chord, length = _read_word(word)
            notes += [Note(voice, at, length, pitch, len(chord) ** -0.5) for pitch in chord]
            at += length
        beats = max(beats, at)
    if not notes:
        raise _wrong(f"there are none. {_FORMS}")
    if (seconds := beats * 60 / tempo) > MAX_SECONDS:
        raise _wrong(f"they last {seconds:.0f} s, and the limit is {MAX_SECONDS}. Give fewer, or a faster `tempo`.")
    if sum(note.length * 60 / tempo + 0.3 for note in notes) > _MAX_NOTE_SECONDS:
        raise _wrong("too many sound at once. Give fewer voices, or smaller chords.")
    return Score(notes, beats, tempo)


def perform(score: Score, pitch: float, *, loop: bool) -> Signal:
    """In a loop, what still rings at the end is heard at the start."""
    beat, played = 60 / score.tempo, cache(_played)
    track = 0 * times(score.beats * beat + (0 if loop else _RING_OUT_SECONDS + 0.8))
    for note in score.notes:
        mix_in(
            track, note.start * beat, note.strength * played(note.voice, note.length * beat, pitch * hertz(note.pitch))
        )
    track = with_reverb(track, _RING_OUT_SECONDS, 0.14)
    return track if loop else shaped(track[: np.flatnonzero(abs(track) > abs(track).max() / 500)[-1] + 2], 0.001, 0.05)


def _read_word(word: str) -> tuple[list[int], float]:
    names, colon, beats = word.partition(":")
    length = _LENGTH.fullmatch(beats if colon else "1")
    chord = (
        [] if names.lower() in ("-", "_", ".", "r", "rest") else [_NOTE.fullmatch(name) for name in names.split("+")]
    )
    if not (length and all(chord) and (count := float(length[1]) / float(length[2] or 1)) >= 1 / 32):
        raise _wrong(f'"{word[:40]}" is not a note. {_FORMS}')
    accidentals = {"#": 1, "b": -1, "": 0}
    return [12 + 12 * int(n[3] or 4) + _SEMITONES[n[1].lower()] + accidentals[n[2]] for n in chord if n], count


def _played(voice: Instrument | Drum, seconds: float, frequency: float) -> Signal:
    if not (sound := _INSTRUMENTS.get(voice)):
        return _drum(voice)
    age = times(seconds * 0.92 + sound.release)
    vibrato = 1 + sound.vibrato * np.sin(2 * np.pi * 5.5 * age) * np.minimum(age / 0.3, 1)
    wave = tone(min(frequency, 16_000) * vibrato, sound.timbre, sound.mellowing)
    return shaped(sound.gain * wave * np.exp(-sound.decay * age), sound.attack, sound.release)


def _drum(voice: str) -> Signal:
    age, random = times(0.25), np.random.RandomState(2)
    if voice == "kick":
        return shaped(tone(50 + 90 * np.exp(-35 * age), SINE) * np.exp(-16 * age))
    if voice == "snare":
        return shaped((noise(random, len(age), 900, 5000) + tone(0 * age + 190, SINE) * 0.5) * np.exp(-26 * age))
    return shaped(noise(random, len(age), 6000, 10_000) * np.exp(-70 * age), 0.001)


def _wrong(problem: str) -> PieError:
    return PieError(ErrorCode.INVALID_ARGUMENTS, f"notes: {problem}")
