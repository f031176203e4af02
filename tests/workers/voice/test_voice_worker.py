"""Voice on a host, with real Piper, Whisper, FFmpeg and PortAudio. The two models are downloaded once."""

import base64
import contextlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import psutil
import pytest
import trio

from pie_contracts import PieError, Stamp
from pie_host_process.tasks import background
from pie_sdk.client import Client, peer_of
from pie_sdk.testing import ScriptedModel
from pie_voice.wav import Wav
from rig import next_event, piehost, processes_of, refused, tidy_host, until, web
from workers.voice.voice_rig import KEY, Ear, SpeechServer, encode, listen, player, record, set_voice, use_server

pytestmark = pytest.mark.heavy

SENTENCE = "Please create a yellow box in the middle of the room."
WORDS = SENTENCE.lower().rstrip(".").split()

# Without its noise, Piper says a sentence the same way every time.
SAY = """
import sys, piper
voice, steady = piper.PiperVoice.load(sys.argv[1]), piper.SynthesisConfig(noise_scale=0, noise_w_scale=0)
sys.stdout.buffer.write(b"".join(chunk.audio_int16_bytes for chunk in voice.synthesize(sys.argv[2], steady)))
"""


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    home = tmp_path_factory.mktemp("shelf") / "home"

    async def download(*arguments, stdin=b""):
        done = await piehost(home, "model", "download", *arguments, stdin=stdin)
        assert done.returncode == 0, done.stderr

    async def first_use():
        declined = await piehost(home, "model", "download", "local/whisper-base", stdin=b"n\n")
        assert declined.returncode == 1
        assert "293 MB from openai/whisper-base" in declined.stderr
        assert not (home / "models").exists()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(lambda: download("local/whisper-base", stdin=b"y\n"))
            nursery.start_soon(download, "local/piper-ljspeech", "--yes")

    trio.run(first_use)
    return home / "models"


@pytest.fixture(scope="module")
def speech(models):
    command = [sys.executable, "-c", SAY, models / "piper-ljspeech/voice.onnx", SENTENCE]
    return Wav(subprocess.run(command, capture_output=True, check=True).stdout, 22_050)


@pytest.fixture
def home(models, tmp_path):
    shutil.copytree(models, tmp_path / "home/models", copy_function=os.link)
    return tmp_path / "home"


def words_of(text):
    return re.findall(r"\w+", text.lower())


def child_of(host, name):
    return [each for each in processes_of(host.home) if f"pie_voice.processes.{name}" in each.cmdline()]


class Builder(ScriptedModel):
    """It makes what it was asked for, so the scene shows which words reached it."""

    def _take(self, body, headers):
        last = body["messages"][-1]
        if asked := last["role"] == "user" and re.search(r"create a (\w+) (\w+)", json.dumps(last["content"])):
            edit = {"action": "create", "primitive": "cube", "color": asked[1], "name": asked[2]}
            self.play([{"tool_calls": [{"name": "scene_object_edit", "arguments": edit}]}])
        else:
            self.play([{"thinking": "Easy.", "text": "It is **done**. Anything else?"}])
        return super()._take(body, headers)


async def test_a_spoken_sentence_in_any_format_edits_the_scene_and_is_answered_aloud(home, speech):
    with Builder() as model:
        async with (
            tidy_host(workers=["voice", "llm", "scene"], model=model, home=home) as host,
            background() as nursery,
        ):
            ear = await listen(nursery, host.client)
            webm = encode(speech, "webm", "libopus", 48_000, "mono", live="1")  # No length or index, as in a browser.
            pieces = [*enumerate(webm[at : at + 4000] for at in range(0, len(webm), 4000))]
            async with web(host) as http:
                assert (await http.post("/rpc/voice_begin", json={"source": "stream"})).is_success
                for index, piece in [*reversed(pieces), pieces[0]]:
                    arguments = {"index": index, "audio": base64.b64encode(piece).decode()}
                    assert (await http.post("/rpc/voice_append", json=arguments)).is_success
                ending = {"mode": "raw", "send": True, "clientTurnId": "spoken"}
                heard = (await http.post("/rpc/voice_end", json=ending)).json()["result"]
            assert words_of(heard["rawText"]) == WORDS
            assert heard["clientTurnId"] == "spoken"

            await ear.until("interrupted")
            first = await ear.next()
            assert (first["text"], first["clientTurnId"]) == ("It is done.", "spoken")
            said = Wav.parse(first["audio"])
            assert said.seconds > 0.4
            assert max(memoryview(said.samples).cast("h")) > 10_000
            assert await ear.until("end") == ["Anything else?"]
            box = await host.call("scene_object_inspect", {"target": "box"})
            assert box["components"]["material"]["color"] == "#ffff00"

            files = {
                "a.wav": encode(speech, "wav", "pcm_s24le", 96_000, "stereo"),
                "b.mp3": encode(speech, "mp3", "libmp3lame", 44_100, "stereo"),
                "an ogg, misnamed é.wav": encode(speech, "ogg", "libopus", 24_000, "mono"),
            }
            for name, data in files.items():
                (host.project / name).write_bytes(data)
                heard = await host.call("voice_transcribe", {"path": name, "mode": "raw"})
                assert words_of(heard["rawText"]) == WORDS, name
            await refused(host.call("voice_transcribe", {"path": "b.mp3", "language": "xx"}), "INVALID_ARGUMENTS")
            for pid in await host.pid("voice"), child_of(host, "listener")[0].pid:
                assert not any("/piper/" in each.path for each in psutil.Process(pid).memory_maps())


def test_every_usual_layout_decodes_to_the_same_sound(speech):
    import numpy as np

    from pie_voice.processes.decoding import decode
    from pie_voice.processes.jobs import Clip

    def loudness(**clip):
        samples = decode(Clip(max_seconds=20, **clip))
        assert abs(len(samples) / 16_000 - speech.seconds) < 0.15
        return samples[: 800 * int(speech.seconds * 20 - 1)].reshape(-1, 800).std(axis=1)

    wanted = loudness(data=speech.file())
    floats = (np.frombuffer(speech.samples, "<i2") / 32768).astype("<f4").repeat(2).tobytes()
    clips = [{"data": floats + b"\0", "pcm": {"sampleRate": 22_050, "channels": 2, "encoding": "f32"}}]
    for container, codec, rates in [
        ("wav", "pcm_s16le", (8000, 16_000, 44_100, 48_000)),
        ("wav", "pcm_f32le", (48_000,)),
        ("mp3", "libmp3lame", (16_000, 22_050, 48_000)),
        ("ogg", "libopus", (16_000, 48_000)),
        ("webm", "libopus", (16_000, 48_000)),
        ("flac", "flac", (44_100,)),
        ("mp4", "aac", (44_100,)),
    ]:
        layouts = [(rate, layout) for rate in rates for layout in ("mono", "stereo")]
        clips += [{"data": encode(speech, container, codec, *layout)} for layout in layouts]
    for number, clip in enumerate(clips):
        assert np.corrcoef(loudness(**clip), wanted)[0, 1] > 0.95, number


@contextlib.asynccontextmanager
async def host_that_gets_no_turn():
    """With a speech server. Whatever the block does must not reach the chat model."""
    with ScriptedModel() as model, SpeechServer() as server:
        async with tidy_host(workers=["voice", "llm"], model=model) as host:
            assert "piehost model download" in await refused(record(host.call, b"x"), "MODEL_NOT_DOWNLOADED")
            use_server(host.home, server)
            yield host, host.call, server
            assert model.requests == []
            assert (await host.call("chat_get_state"))["messageCount"] == 0


async def test_bad_audio_gets_its_own_error_and_is_not_uploaded(speech):
    async with host_that_gets_no_turn() as (host, call, server):
        (host.project / "speech.wav").write_bytes(speech.file())
        hush = Wav(bytes(16_000 * 601), 8000)
        for audio, pcm, code, words in [
            (bytes(64_000), {}, "SILENT_AUDIO", "silent"),
            (random.Random(1).randbytes(64_000), {}, "SILENT_AUDIO", "no speech"),
            (b"\xff" * 64_000, {"encoding": "f32"}, "SILENT_AUDIO", "silent|no speech"),
            (speech.samples[:4410], {"sampleRate": 22_050}, "RECORDING_TOO_SHORT", "0.10 seconds"),
            (b"", None, "RECORDING_TOO_SHORT", "No audio"),
            (b"These are not the sounds.\n" * 500, None, "INVALID_AUDIO", "not audio"),
            (b"ffconcat version 1.0\nfile speech.wav\n", None, "INVALID_AUDIO", "not audio"),
            (encode(hush, "flac", "flac", 8000, "mono"), None, "RECORDING_TOO_LONG", "longer than"),
        ]:
            assert re.search(words, await refused(record(call, audio, pcm, send=True), code))

        for name, data, code in [
            ("empty.wav", b"", "INVALID_AUDIO"),
            ("notes.mp3", b"Dear diary,\n" * 500, "INVALID_AUDIO"),
            ("long.wav", hush.file(), "RECORDING_TOO_LONG"),
            ("../outside.wav", speech.file(), "OUTSIDE_ROOT"),
        ]:
            (host.project / name).write_bytes(data)
            await refused(call("voice_transcribe", {"path": name}), code)
        await refused(call("voice_transcribe", {"path": "absent.wav"}), "MISSING_AUDIO_SOURCE")
        assert server.uploads == []


async def test_a_recording_that_is_misused_forgotten_or_cancelled_is_not_uploaded(speech):
    async with host_that_gets_no_turn() as (host, call, server):
        events = await host.client.events()
        await refused(call("voice_end", {"send": True}), "MISSING_AUDIO_SOURCE")

        await call("voice_begin", {"source": "stream"})
        await refused(call("voice_begin", {"source": "stream"}), "RECORDING_ALREADY_ACTIVE")
        await refused(call("voice_append", {"audio": "not base64!"}), "INVALID_ARGUMENTS")
        await call("voice_append", {"audio": speech.file(), "index": 1})
        assert "Piece 0 never came" in await refused(call("voice_end", {"send": True}), "INVALID_AUDIO")

        await refused(record(call, bytes(26 << 20)), "RECORDING_TOO_LONG")
        await refused(call("voice_end", {"send": True}), "RECORDING_TOO_LONG")

        forgotten = await call("voice_begin", {"source": "stream", "maxSeconds": 1})
        assert (await next_event(events, "recording_timed_out")).data["recordingId"] == forgotten["recordingId"]
        await refused(call("voice_end", {"send": True}), "RECORDING_TIMED_OUT")

        await call("voice_begin", {"source": "stream"})
        await call("voice_append", {"audio": speech.file()})
        assert await call("voice_cancel") == {"stopped": True}
        await refused(call("voice_end", {"send": True}), "CANCELLED")
        assert server.uploads == []


async def test_a_recording_can_be_cancelled_during_its_upload(speech):
    async with host_that_gets_no_turn() as (_, call, server):
        server.flowing.clear()
        async with trio.open_nursery() as nursery:
            nursery.start_soon(refused, record(call, speech.file(), send=True), "CANCELLED")
            await until(lambda: server.uploads)
            assert await call("voice_cancel") == {"stopped": True}
        server.flowing.set()


async def test_a_servers_bad_answer_fails_without_showing_the_key(speech):
    async with host_that_gets_no_turn() as (_, call, server):
        for server.answer, code in [
            ((401, f"Bad key {KEY}".encode()), "UPLOAD_FAILED"),
            ((200, b"<html>"), "INVALID_RESPONSE"),
            ((200, b'{"text": " . "}'), "SILENT_AUDIO"),
        ]:
            assert KEY not in await refused(record(call, speech.file(), send=True), code)


@contextlib.asynccontextmanager
async def two_players(project=None):
    """Ada has a session, and Bob has none."""
    with ScriptedModel() as model, SpeechServer() as server:
        async with (
            tidy_host(project, workers=["voice", "llm"], model=model) as host,
            player(host, "ada") as ada,
            player(host, "bob") as bob,
            background() as nursery,
        ):
            use_server(host.home, server)
            session = {"sessionId": (await ada.call("session_new"))["sessionId"]}
            yield SimpleNamespace(
                host=host, model=model, server=server, ada=ada, bob=bob, session=session, nursery=nursery
            )


HELD = {"text": "Stand back. It opens!\n```js\nopen(gate)\n```\nGo *on*", "chunk_size": 16, "hold": True}
OPTIONS = {"language": "en-GB", "preserveTerms": ["Zorblax"]}


async def test_a_player_cannot_use_the_hosts_devices_files_or_downloads():
    async with two_players() as game:
        ada = game.ada
        for name, arguments in [
            ("voice_begin", {}),
            ("voice_speak_replies", {"output": "speakers"}),
            ("voice_speak", {"text": "Hello."}),
            ("voice_transcribe", {"path": "a.wav"}),
            ("voice_model_download", {"model": "local/whisper-tiny"}),
        ]:
            await refused(ada.call(name, arguments), "FORBIDDEN")


async def test_a_player_cannot_reach_anothers_recording_or_speech(speech):
    async with two_players() as game:
        server, ada, bob, session, nursery = game.server, game.ada, game.bob, game.session, game.nursery
        await refused(bob.call("voice_speak_replies", session), "SESSION_NOT_FOUND")

        hers = await ada.call("voice_begin", {"source": "stream", "maxSeconds": 120})
        await listen(nursery, ada, **session)
        await ada.call("voice_append", {"audio": speech.file()})
        for name, arguments in ("voice_append", {"audio": b"x"}), ("voice_end", {}):
            await refused(bob.call(name, hers | arguments), "MISSING_AUDIO_SOURCE")
        assert await bob.call("voice_cancel", hers) == await bob.call("voice_stop", session) == {"stopped": False}
        assert (await ada.call("voice_end", {"mode": "raw"}))["rawText"] == server.words


async def test_a_player_is_heard_polished_and_answered_as_the_reply_streams(speech):
    async with two_players() as game:
        model, server, ada, session, nursery = game.model, game.server, game.ada, game.session, game.nursery
        await ada.call("voice_begin", {"source": "stream", "maxSeconds": 120})
        ear = await listen(nursery, ada, **session)
        await ada.call("voice_append", {"audio": speech.file()})
        model.play([{"text": "Open the gate for Zorblax."}, HELD])
        heard = await ada.call("voice_end", session | OPTIONS | {"send": True})
        assert (heard["rawText"], heard["polishedText"]) == (server.words, "Open the gate for Zorblax.")
        assert "warning" not in heard
        [upload] = server.uploads
        assert Wav.parse(upload.pop("file")).rate == 16_000
        fields = {"model": b"ears", "response_format": b"json", "language": b"en", "prompt": b"Zorblax"}
        assert upload == fields | {"key": f"Bearer {KEY}"}

        first = await ear.next()  # The model is still holding back the rest.
        assert (first["text"], Wav.parse(first["audio"]).seconds) == ("Stand back.", 0.1)
        assert server.spoken == [{"model": "mouth", "voice": "x", "input": "Stand back.", "response_format": "wav"}]
        assert "Open the gate for Zorblax." in json.dumps(model.requests[1]["messages"][-1])
        model.release()
        assert await ear.until("end") == ["It opens!", "Go on"]


async def test_an_interrupted_reply_falls_silent_and_the_next_is_spoken():
    async with two_players() as game:
        model, ada, session, nursery = game.model, game.ada, game.session, game.nursery
        ear = await listen(nursery, ada, **session)
        for interruption, arguments in (
            ("voice_stop", {}),
            ("voice_begin", {"source": "stream"}),
            ("chat_abort", session),
        ):
            model.play([HELD])
            turn = session | {"text": "Again", "clientTurnId": interruption}
            await ada.call("chat_send", turn)
            assert (await ear.next())["text"] == "Stand back."
            await ada.call(interruption, arguments)
            assert await ear.until("interrupted") == []
            if interruption != "chat_abort":
                model.release()
            await ada.call("chat_send", turn | {"wait": True})
        await ada.call("voice_cancel")
        model.play([{"thinking": "Secret.", "text": "Farewell."}])
        await ada.call("chat_send", session | {"text": "Bye", "wait": True})
        assert await ear.until("end") == ["Farewell."]


async def test_a_transcript_that_cannot_be_polished_is_kept_with_a_warning(speech):
    async with two_players() as game:
        host, model, server, bob = game.host, game.model, game.server, game.bob
        model.play([{"text": "Open the gate."}, {"status": 500, "error": f"Down at {model.base_url}"}])
        dropped = await record(host.call, speech.file(), mode="clean", **OPTIONS)
        assert dropped["polishedText"] == server.words
        assert 'dropped "Zorblax"' in dropped["warning"]
        failed = await record(bob.call, speech.file(), mode="clean")
        assert failed["polishedText"] == server.words
        assert failed["warning"] == "The text was not polished. (MODEL_ERROR)"


async def test_a_transcript_that_cannot_be_sent_is_in_the_error(speech):
    async with two_players() as game:
        server, bob, session = game.server, game.bob, game.session
        with pytest.raises(PieError) as unsent:
            await record(bob.call, speech.file(), send=True, **session)
        assert (unsent.value.code, unsent.value.details["rawText"]) == ("SESSION_NOT_FOUND", server.words)


async def test_a_role_is_held_to_its_minutes_of_audio(speech, tmp_path):
    (tmp_path / "pie.toml").write_text("[roles.guest]\naudio_minutes_per_hour = 0.01")
    async with two_players(tmp_path) as game:
        host, model, server, nursery = game.host, game.model, game.server, game.nursery
        guest, spoken = Client(peer_of(host.client), Stamp(role="guest")), len(server.spoken)
        await record(guest.call, speech.file())
        await refused(guest.call("voice_begin", {"source": "stream"}), "RATE_LIMITED")
        model.play([{"text": "Unheard."}])

        def ask(_ready):
            nursery.start_soon(guest.call, "chat_send", {"text": "Hello"})

        await refused(guest.call("voice_speak_replies", on_progress=ask), "RATE_LIMITED")
        assert len(server.spoken) == spoken


async def test_a_player_is_not_told_the_speech_servers_address(speech):
    async with two_players() as game:
        server, bob = game.server, game.bob
        server.answer = 500, b"Oh no"
        assert "127.0.0.1" not in await refused(record(bob.call, speech.file()), "UPLOAD_FAILED")


ALSA = """
pcm.default {{
  type asym
  capture.pcm {{ type file; slave.pcm {{ type null }}; infile "{folder}/said.raw"; file "{folder}/taken.raw" }}
  playback.pcm {{ type file; slave.pcm {{ type null }}; file "{folder}/played.raw" }}
}}
"""


async def test_the_hosts_microphone_and_speakers_work_through_portaudio(home, speech, tmp_path):
    """ALSA is given no device but files, so nothing is heard from the room or played into it."""
    (alsa := tmp_path / "alsa.conf").write_text("pcm.default { type asym }")  # With neither direction.
    (tmp_path / "taken.raw").touch()
    samples = Wav.parse(encode(speech, "wav", "pcm_s16le", 44_100, "mono")).samples
    (tmp_path / "said.raw").write_bytes(samples + bytes(2 * 44_100 * 22))
    env = {"HOME": str(tmp_path), "ALSA_CONFIG_PATH": str(alsa), "JACK_NO_START_SERVER": "1"}
    with SpeechServer() as server:
        async with tidy_host(workers=["voice"], home=home, env=env) as host, background() as nursery:
            set_voice(home, speech={"baseUrl": server.base_url, "model": "mouth"})
            aloud = {"text": "One. Two.", "output": "speakers"}
            assert "No microphone" in await refused(host.call("voice_begin"), "MICROPHONE_UNAVAILABLE")
            await refused(host.call("voice_speak", aloud), "SPEAKERS_UNAVAILABLE")

            alsa.write_text(ALSA.format(folder=tmp_path))  # They are plugged in.
            await host.call("voice_begin")
            await until(lambda: (tmp_path / "taken.raw").stat().st_size > 2 * len(samples))
            heard = await host.call("voice_end")
            assert words_of(heard["polishedText"]) == WORDS
            assert "not polished" in heard["warning"]  # This host has no llm worker.
            [recorder] = child_of(host, "microphone")
            assert not any(each.path.endswith(".raw") for each in recorder.open_files())

            assert await host.call("voice_speak", aloud) == {"stopped": False}
            assert b"\x11\x22" * 700 in (tmp_path / "played.raw").read_bytes()

            [speakers] = child_of(host, "speakers")
            speakers.suspend()  # A file takes a sentence at once. This is how one is kept playing.
            ear = Ear()
            nursery.start_soon(lambda: host.call("voice_speak", aloud, on_progress=ear))
            assert await ear.next() == {"type": "sentence", "text": "One."}
            assert await host.call("voice_stop") == {"stopped": True}
            assert await ear.until("interrupted") == []
            await until(lambda: not speakers.is_running())
