"""The sounds and images that the tools make."""

import io
import wave
from typing import get_args

import numpy as np
import pytest
from PIL import Image
from pydantic import ValidationError

from pie_contracts import PieError
from pie_contracts.world.makers import Ambience, Effect, MakeSound, MakeTexture, Mood, Pattern
from pie_scene.makers.composer import compose
from pie_scene.makers.images import make_image
from pie_scene.makers.sounds import make_sound

RATE = 44_100


def samples(**arguments):
    with wave.open(io.BytesIO(make_sound(MakeSound(**arguments)).wav)) as file:
        assert file.getframerate() == arguments.get("sample_rate", RATE)
        return np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768


def pixels(**arguments):
    return np.asarray(Image.open(io.BytesIO(make_image(MakeTexture(**arguments)).png))).astype(int)


def strongest_frequency(signal):
    return np.argmax(abs(np.fft.rfft(signal))) * RATE / len(signal)


@pytest.mark.parametrize("preset", get_args(Effect))
def test_an_effect_is_loud_enough_does_not_clip_and_begins_and_ends_in_silence(preset):
    sound = samples(preset=preset, seconds=0.2)
    assert len(sound) == 0.2 * RATE
    assert 0.2 < abs(sound).max() < 0.75
    assert abs(sound[[0, 1, -2, -1]]).max() < 0.002


@pytest.mark.parametrize(
    "source",
    [*({"preset": name, "seconds": 0.5} for name in get_args(Ambience)), {"notes": "bell: C4 G4", "tempo": 300}],
)
def test_a_loop_has_no_seam(source):
    sound = samples(**source)
    bends = abs(np.diff(np.roll(sound, 2), 2))
    assert bends[:2].max() <= bends[2:].max()
    assert abs(sound[-200:]).max() > 0.005


def test_notes_have_their_pitch_and_length():
    sound = samples(notes="flute: A4:2 - | c#5", tempo=240)
    assert len(sound) == RATE
    assert strongest_frequency(sound[: RATE // 2]) == pytest.approx(440, abs=4)
    assert strongest_frequency(sound[-RATE // 4 :]) == pytest.approx(554.4, abs=4)
    assert strongest_frequency(samples(notes="A4", pitch=2, loop=False)) == pytest.approx(880, abs=4)


def test_a_lower_sample_rate_keeps_the_pitch_and_length_in_fewer_samples():
    sound = samples(notes="flute: A4", tempo=60, sample_rate=8000)
    assert (len(sound), np.argmax(abs(np.fft.rfft(sound)))) == (8000, pytest.approx(440, abs=4))


@pytest.mark.parametrize("mood", get_args(Mood))
def test_a_mood_is_eight_bars_in_one_scale_and_each_seed_is_another_tune(mood):
    scores = [compose(mood, seed, None, None) for seed in range(5)]
    assert len({tuple(score.notes) for score in scores}) == 5
    for score in scores:
        assert max(note.start + note.length for note in score.notes) == score.beats == 32
        assert len({note.pitch % 12 for note in score.notes if note.pitch}) <= 7
        assert all(30 < note.pitch < 100 for note in score.notes if note.pitch)


@pytest.mark.parametrize(("make", "source"), [(samples, {"preset": "hit"}), (pixels, {"pattern": "stone", "size": 32})])
def test_the_same_request_gives_the_same_file_and_another_seed_another(make, source):
    assert np.array_equal(make(**source), make(**source))
    assert not np.array_equal(make(**source), make(**source, seed=1))


@pytest.mark.parametrize("pattern", get_args(Pattern))
def test_a_pattern_changes_no_more_across_its_edge_than_inside(pattern):
    image = pixels(pattern=pattern, size=96, count=4)
    for axis in (0, 1):
        steps = abs(image - np.roll(image, 1, axis)).mean(axis=(1 - axis, 2))
        assert steps[0] < 1.25 * steps[1:].max()


def test_a_pattern_takes_its_colours():
    image = pixels(pattern="checker", colors=["red", [0, 0, 1]], size=16)
    assert {tuple(pixel) for pixel in image.reshape(-1, 3)} == {(255, 0, 0), (0, 0, 255)}


def test_pixel_art_is_enlarged_with_hard_edges_and_is_clear_around():
    image = pixels(rows=[".r", "g"], palette={"r": "red", "g": "#00ff0080"}, size=16)
    assert image.shape == (16, 16, 4)
    assert image[7:9, 7:9].tolist() == [[[0, 0, 0, 0], [255, 0, 0, 255]], [[0, 255, 0, 128], [0, 0, 0, 0]]]


@pytest.mark.parametrize(
    ("make", "arguments", "advice"),
    [
        (samples, {}, "give one of `preset`, `mood`, `notes`"),
        (samples, {"preset": "coin", "tempo": 90}, "`tempo` does not go with `preset`"),
        (samples, {"notes": "C4 H4"}, '"H4" is not a note'),
        (samples, {"notes": "C4:0"}, '"C4:0" is not a note'),
        (samples, {"notes": "tuba: C4"}, "There are: pluck, bell"),
        (samples, {"notes": "- -"}, "there are none"),
        (samples, {"notes": "C4:500"}, "they last 250 s"),
        (pixels, {"rows": ["ab"], "palette": {"a": "red"}}, 'give a colour for "b"'),
        (pixels, {"pattern": "grass", "colors": ["gren"]}, 'Did you mean "green"'),
    ],
)
def test_a_mistake_says_what_to_do(make, arguments, advice):
    with pytest.raises((PieError, ValidationError), match=advice):
        make(**arguments)
