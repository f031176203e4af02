"""One HTTP GET, bounded in size, time and redirects."""

import functools
import ipaddress
import ssl
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import httpx
import trio

from pie_contracts import ErrorCode, PieError

MAX_DOWNLOAD_BYTES = 10 * 1024 * 1024
_MAX_REDIRECTS = 10
_TIMEOUT_SECONDS = 30
_HEADERS = {"User-Agent": "pie-host", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Fetched:
    """A response, after redirects. It is not `whole` if the body was cut at the limit."""

    url: str
    status: int
    media_type: str
    charset: str | None
    body: bytes
    whole: bool


async def download(
    address: str,
    before_site: Callable[[str, str], Awaitable[None]] | None = None,
    before_private: Callable[[str], Awaitable[None]] | None = None,
) -> Fetched:
    """Each address, redirects included, is first given to these, which may raise.

    `before_site` is also given the site, and comes before the look-up of a name, which could itself carry a secret.
    `before_private` is for an address that is not on the public internet.
    """
    url = _parse(address)
    for _ in range(_MAX_REDIRECTS + 1):
        if before_site and not (before_private and _is_plainly_private(url.host)):
            await before_site(str(url), url.raw_host.decode().rstrip(".").removeprefix("www."))
        private = await _is_private(url.host)
        if private and before_private:
            await before_private(str(url))
        try:
            with trio.fail_after(_TIMEOUT_SECONDS):
                # A proxy from the environment cannot reach this machine or its network.
                client = httpx.AsyncClient(headers=_HEADERS, verify=_tls(), trust_env=not private, timeout=None)
                async with client, client.stream("GET", url) as response:
                    if not response.next_request:
                        return await _read(response)
                    url = _parse(str(response.next_request.url))
        except trio.TooSlowError:
            raise _failed(url, f"it took over {_TIMEOUT_SECONDS} s") from None
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error) as error:
            raise _failed(url, str(error).rstrip(".") or type(error).__name__) from None
    raise _failed(url, f"it redirects more than {_MAX_REDIRECTS} times")


async def _read(response: httpx.Response) -> Fetched:
    """httpx would unpack each piece whole, and a small one can hold gigabytes."""
    packed = "gzip" in response.headers.get("content-encoding", "").lower()
    unpacker, body = zlib.decompressobj(zlib.MAX_WBITS | 16), bytearray()
    async for piece in response.aiter_raw():
        body += unpacker.decompress(piece, MAX_DOWNLOAD_BYTES + 1 - len(body)) if packed else piece
        if len(body) > MAX_DOWNLOAD_BYTES or unpacker.eof:
            break
    return Fetched(
        url=str(response.url),
        status=response.status_code,
        media_type=response.headers.get("content-type", "").partition(";")[0].strip().lower(),
        charset=response.charset_encoding,
        body=bytes(body[:MAX_DOWNLOAD_BYTES]),
        whole=len(body) <= MAX_DOWNLOAD_BYTES,
    )


def _parse(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address.strip())
        if url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 <= (url.port or 0) < 65536:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise PieError(ErrorCode.INVALID_ARGUMENTS, f'"{address[:200]}" is not a URL. Give one with http:// or https://.')


def _is_plainly_private(host: str) -> bool:
    try:
        return host == "localhost" or not ipaddress.ip_address(host).is_global
    except ValueError:
        return False


async def _is_private(host: str) -> bool:
    if _is_plainly_private(host):
        return True
    try:
        found = await trio.socket.getaddrinfo(host, None)
    except (OSError, ValueError):
        return False  # A proxy may know the name. If not, the request says so.
    return not all(ipaddress.ip_address(address[0]).is_global for *_, address in found)


@functools.cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _failed(url: httpx.URL, cause: str) -> PieError:
    """Only the host is named: the rest of a configured address may hold a key."""
    return PieError(ErrorCode.DOWNLOAD_FAILED, f"Cannot fetch from {url.host}: {cause}. Check the address.")
