import io
import wave

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from end_to_end.properties.parser_strategies import CUTS, TEXT, garbled, pieces, spliced
from pie_contracts import PieError
from pie_contracts.workers.voice import Pcm
from pie_host_chat.commands.context import escaped
from pie_host_chat.commands.table import COMMANDS, find
from pie_voice.processes.jobs import Clip
from pie_voice.speaking.sentences import SentenceSplitter
from pie_voice.wav import Wav

MARKDOWN = spliced(
    *(
        "Go",
        "on",
        "Dr",
        ". ",
        ".",
        "!",
        " ",
        "    ",
        "\n",
        "\n",
        "- ",
        "1. ",
        "> ",
        "```",
        "`",
        "~~~",
        "[",
        "]",
        "*",
        "|",
    ),
    *("<think>", "</think>", "。", "门", "word " * 29, "\t", "[x] "),
)
RATES = st.sampled_from([8000, 16_000, 22_050, 48_000, 192_000])
TONE = Wav(bytes(range(256)) * 8, 8000)


def spoken(parts):
    sentences = SentenceSplitter()
    return [each for part in parts for each in sentences.feed(part)] + sentences.finish()


@given(MARKDOWN, CUTS)
def test_the_same_sentences_come_out_however_the_text_is_cut(text, cuts):
    assert spoken(pieces(text, cuts)) == spoken([text])


@given(spliced("Go ", "on ", "Dr. ", "now. ", "So! ", "well, ", "\n", "word " * 29), CUTS)
def test_plain_prose_is_spoken_whole_in_sentences_of_bounded_length(text, cuts):
    sentences = spoken(pieces(text, cuts))
    assert " ".join(sentences).split() == text.split()
    assert all(len(sentence) <= 300 for sentence in sentences)


@given(st.binary(max_size=40), RATES, st.integers(1, 2), st.sampled_from([None, bytes(4), b"\xff" * 4]))
def test_a_wav_is_read_back_even_if_its_header_was_written_before_its_length_was_known(data, rate, channels, length):
    sound = Wav(data[: len(data) // 4 * 4], rate, channels)
    file = sound.file()
    with wave.open(io.BytesIO(file)) as theirs:
        assert theirs.getnframes() / theirs.getframerate() == sound.seconds
    assert Wav.parse(file[:4] + b"\xff" * 4 + file[8:40] + length + file[44:] if length else file) == sound


@given(garbled(TONE.file()))
def test_a_damaged_wav_is_refused_or_is_whole_frames_of_the_file(data):
    try:
        sound = Wav.parse(data)
    except ValueError as error:
        assert str(error).startswith("it is not")
    else:
        assert sound.samples in data
        assert Wav.parse(sound.file()) == sound


@pytest.mark.heavy
@given(st.integers(1000, 3000), RATES, st.integers(1, 2))
def test_bare_samples_sound_like_their_wav_and_last_as_long(frames, rate, channels):
    from pie_voice.processes.decoding import RATE, decode

    samples = (TONE.samples * 6)[: 2 * channels * frames]
    bare = decode(Clip(data=samples, pcm=Pcm(sample_rate=rate, channels=channels), max_seconds=1))
    assert bare.tolist() == decode(Clip(data=Wav(samples, rate, channels).file(), max_seconds=1)).tolist()
    assert len(bare) == pytest.approx(frames * RATE / rate, abs=2)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("container", "codec"), [("wav", "pcm_s16le"), ("flac", "flac"), ("webm", "libopus"), ("mp4", "aac")]
)
def test_damaged_audio_is_refused_or_is_within_its_time(container, codec):
    from pie_voice.processes.decoding import RATE, decode
    from workers.voice.voice_rig import encode

    @given(garbled(encode(TONE, container, codec, 48_000, "stereo")))
    def holds(data):
        try:
            assert len(decode(Clip(data=data, max_seconds=1))) <= RATE + 1
        except PieError as error:
            assert error.code in ("INVALID_AUDIO", "RECORDING_TOO_LONG")

    holds()


@given(
    st.sampled_from(sorted(COMMANDS)).flatmap(lambda name: st.sampled_from([name, name.upper(), name[1:]])) | TEXT, TEXT
)
def test_a_line_names_a_command_that_takes_its_argument_or_is_refused(name, argument):
    try:
        command = find(name, argument)
    except PieError as error:
        assert error.code == ("INVALID_ARGUMENTS" if name.lower() in COMMANDS else "NOT_FOUND")
        assert argument or name.lower() not in COMMANDS
    else:
        assert command.name == name.lower()
        assert argument in ("", command.parameter) or command.parameter.isupper()


@given(spliced(*"a *_\\<>[]()!#&;~\n", "amp", "http://x", "**", "~~"))
def test_text_in_a_commands_answer_reads_as_it_was_written(text):
    tokens = MarkdownIt("commonmark").enable("strikethrough").parseInline(escaped(text))[0].children
    assert {token.type for token in tokens} <= {"text"}
    assert "".join(token.content for token in tokens) == " ".join(text.split())
