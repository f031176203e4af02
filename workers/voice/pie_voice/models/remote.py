"""OpenAI-compatible servers for transcription and speech. Importing it is slow."""

import ssl
from typing import Any

import httpx
import trio

from pie_contracts import PieError
from pie_contracts.bus.codec import parse_json
from pie_contracts.workers.voice import VoiceError
from pie_host_models.http_client import new_client, read_body
from pie_voice.models.config import RemoteModel
from pie_voice.wav import Wav

_TIMEOUT_SECONDS = 120
_MAX_ANSWER_BYTES = 16 * 1024 * 1024


class RemoteClient:
    """Calls a server's `/audio/transcriptions` and `/audio/speech`."""

    def __init__(self) -> None:
        self._client = new_client()

    async def aclose(self) -> None:
        await self._client.aclose()

    async def transcribe(self, remote: RemoteModel, wav: bytes, language: str | None, terms: str | None) -> str:
        fields = {"model": remote.model, "response_format": "json", "language": language, "prompt": terms}
        answer = await self._post(
            remote,
            "/audio/transcriptions",
            data={name: value for name, value in fields.items() if value},
            files={"file": ("speech.wav", wav, "audio/wav")},
        )
        try:
            if isinstance(text := parse_json(answer.decode())["text"], str):
                return text
        except (ValueError, TypeError, KeyError):
            pass
        raise _invalid(remote, 'it is not JSON with a "text"')

    async def speak(self, remote: RemoteModel, text: str) -> Wav:
        request = {"model": remote.model, "voice": remote.voice, "input": text, "response_format": "wav"}
        try:
            return Wav.parse(await self._post(remote, "/audio/speech", json=request))
        except ValueError as error:
            raise _invalid(remote, str(error)) from None

    async def _post(self, remote: RemoteModel, route: str, **content: Any) -> bytes:
        server = remote.server
        headers = ({"authorization": f"Bearer {server.key}"} if server.key else {}) | server.headers
        try:
            with trio.fail_after(_TIMEOUT_SECONDS):
                async with self._client.stream(
                    "POST", server.url(route), headers=headers, timeout=httpx.Timeout(None, connect=15), **content
                ) as response:
                    body = await read_body(response, _MAX_ANSWER_BYTES)
        except trio.TooSlowError:
            raise _failed(remote, f"there was no answer in {_TIMEOUT_SECONDS} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL, ssl.SSLError) as error:
            cause = str(error).rstrip(".") or type(error).__name__
            raise _failed(remote, f"{cause}. Check that the server is running, and its baseUrl") from None
        if not response.is_success:
            advice = {401: "Check the key. ", 404: "Check baseUrl and the model. "}.get(response.status_code, "")
            raise _failed(remote, f"HTTP {response.status_code}. {advice}{body[:4000].decode(errors='replace')}")
        if len(body) > _MAX_ANSWER_BYTES:
            raise _invalid(remote, f"it is over {_MAX_ANSWER_BYTES >> 20} MiB")
        return body


def _failed(remote: RemoteModel, cause: str) -> PieError:
    cause = " ".join(remote.server.redact(cause).split())[:500].rstrip(".")
    return PieError(VoiceError.UPLOAD_FAILED, f"The request to {remote.server.public_url} failed: {cause}.")


def _invalid(remote: RemoteModel, cause: str) -> PieError:
    message = f"The answer from {remote.server.public_url} cannot be used: {cause}. Check baseUrl."
    return PieError(VoiceError.INVALID_RESPONSE, message)
