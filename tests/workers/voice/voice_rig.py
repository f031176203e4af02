"""What the voice tests share. Libraries of the extras are imported late, since the light tests run without them."""

import contextlib
import email
import io
import json

import trio

from loopback_server import LoopbackServer, QuietHandler
from pie_sdk.client import connect_to
from pie_voice.wav import Wav
from rig import token_for

KEY = "sk-voice-0123456789"


class SpeechServer(LoopbackServer):
    """OpenAI's two audio routes. `answer` is a status and a body to send in place of the usual one."""

    def __init__(self):
        super().__init__(_Handler)
        self.base_url = f"{self.origin}/v1"
        self.words = "um open the the gate for Zorblax"
        self.seconds = 0.1
        self.answer = None
        self.uploads, self.spoken = [], []


class _Handler(QuietHandler):
    def do_POST(self):
        server, body = self.server, self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/v1/audio/transcriptions":
            form = email.message_from_bytes(f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode() + body)
            fields = {
                part.get_param("name", header="content-disposition"): part.get_payload(decode=True)
                for part in form.get_payload()
            }
            server.uploads.append(fields | {"key": self.headers["Authorization"]})
            usual = json.dumps({"text": server.words}).encode()
        else:
            assert self.path == "/v1/audio/speech"
            server.spoken.append(json.loads(body))
            whole = Wav(b"\x11\x22" * round(8000 * server.seconds), 8000).file()
            usual = b"RIFF\xff\xff\xff\xff" + whole[8:40] + b"\xff\xff\xff\xff" + whole[44:]  # As when streamed.
        status, answer = server.answer or (200, usual)
        server.flowing.wait()
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)


def set_voice(home, **section):
    path = home / "models.json"
    document = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(document | {"voice": section}))


def use_server(home, server):
    connection = {"baseUrl": server.base_url, "apiKey": KEY}
    set_voice(home, transcription=connection | {"model": "ears"}, speech=connection | {"model": "mouth", "voice": "x"})


def encode(wav, container, codec, rate, layout, **options):
    import av

    output = io.BytesIO()
    with av.open(io.BytesIO(wav.file())) as source, av.open(output, "w", container, options=options) as target:
        stream = target.add_stream(codec, rate=rate, layout=layout)
        for frame in [*source.decode(audio=0), None]:
            target.mux(stream.encode(frame))
    return output.getvalue()


async def record(call, audio, pcm=None, **ending):
    await call("voice_begin", {"source": "stream", "pcm": pcm})
    await call("voice_append", {"audio": audio})
    return await call("voice_end", {"mode": "raw"} | ending)


@contextlib.asynccontextmanager
async def player(host, user):
    token = await token_for(host, user)
    address = host.instance.model_copy(update={"token": token})
    async with connect_to(lambda: address) as client:
        yield client


class Ear:
    """The progress of a call that speaks."""

    def __init__(self):
        self._heard, self._unread = trio.open_memory_channel(1000)

    def __call__(self, progress):
        self._heard.send_nowait(progress.data)

    async def next(self):
        with trio.fail_after(60):
            return await self._unread.receive()

    async def until(self, kind):
        """The texts of the sentences before the next item that is not one, which must be of this kind."""
        texts = []
        while (speech := await self.next())["type"] == "sentence":
            texts.append(speech["text"])
        assert speech["type"] == kind, (texts, speech)
        return texts


async def listen(nursery, client, **arguments):
    ear = Ear()
    nursery.start_soon(lambda: client.call("voice_speak_replies", arguments, on_progress=ear))
    await ear.until("ready")
    return ear
