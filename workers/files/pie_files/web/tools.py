"""Fetching a page and searching the web. HTTP and HTML are loaded when first used."""

import io
import re
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import urlencode

import trio
from pydantic import ValidationError

from pie_contracts import ErrorCode, Model, PieError, Preview, Risk
from pie_contracts.agent.messages import Text
from pie_contracts.bus.wire import OWNER
from pie_contracts.wording import counted
from pie_contracts.workers.files import SearchHit, SearchResults, WebFetch, WebPage, WebSearch
from pie_files.access.roles import authors_only, role_of
from pie_files.access.roots import Roots
from pie_files.formats.images import image, image_type
from pie_files.formats.pdf import is_pdf, pdf_text
from pie_files.formats.text import page, valid_unicode, with_note
from pie_host_storage.charsets import charset_of
from pie_sdk import Call, tool

if TYPE_CHECKING:
    from pie_files.web.download import Fetched

SEARCH_NOT_CONFIGURED = "SEARCH_NOT_CONFIGURED"


class _Hit(Model):
    url: str | None = None
    title: str | None = None
    content: str | None = None


class _SearchReply(Model):
    results: list[_Hit]


class WebTools:
    """The `web_fetch` and `web_search` tools."""

    roots: Roots

    @tool(read_only=True, timeout=120, primary=False)
    async def web_fetch(self, args: WebFetch, call: Call) -> WebPage:
        """Fetch a web page, text, PDF or image. A page comes as readable text, 2000 lines or 50 KiB at a time."""
        from pie_files.web.download import download

        self._check_role(call)

        async def before_private(url: str) -> None:
            reason = "it is on this machine or its private network"
            authors_only(call.stamp, f"fetch {url}: {reason}")
            await call.confirm(Preview(summary=f"It would fetch {url}, and {reason}.", risk=Risk.HIGH, only_this=True))

        got = await download(args.url, partial(_confirm_site, call), before_private)
        summary = f"Fetched {got.url[:200]}"
        if got.status >= 300:
            raise PieError(ErrorCode.DOWNLOAD_FAILED, f"{got.url} answered with status {got.status}. Try another page.")
        if mime_type := image_type(got.body):
            return WebPage(content=[image(got.body, mime_type, got.url)], summary=summary, url=got.url)
        if is_pdf(got.body):
            if not got.whole:
                raise PieError(ErrorCode.TOO_LARGE, f"{got.url} is too large. Download it with bash, and read that.")
            text = await pdf_text(got.body, got.url)
        else:
            text = await trio.to_thread.run_sync(_text, got, abandon_on_cancel=True)
        found = page(io.StringIO(text, newline=None), args.offset)
        note = "" if got.whole else f"Only the first {len(got.body):,} bytes were fetched."
        return WebPage(
            content=[Text(text=with_note(found.text, note) or "[The page has no text. It may need JavaScript.]")],
            summary=summary,
            url=got.url,
            truncated=found.truncated or not got.whole,
            next_offset=found.next_offset,
        )

    @tool(read_only=True, timeout=60, primary=False)
    async def web_search(self, args: WebSearch, call: Call) -> SearchResults:
        """Search the web. Read a result with web_fetch."""
        self._check_role(call)
        try:
            return await self._search(args, call)
        except PieError as error:
            if call.stamp.role == OWNER:
                raise
            raise PieError(error.code, "The search failed. Go on without it.") from error  # Its cause names the server.

    def _check_role(self, call: Call) -> None:
        patterns = ["*"] if call.stamp.role == OWNER else role_of(call.stamp, self.roots.settings()).tools
        if not any(fnmatchcase(call.name, pattern) for pattern in patterns):
            raise PieError(ErrorCode.FORBIDDEN, f'{call.name} is not among the tools of the role "{call.stamp.role}".')

    async def _search(self, args: WebSearch, call: Call) -> SearchResults:
        if not (endpoint := self.roots.settings().web.search_url):
            raise self.roots.problem or PieError(
                SEARCH_NOT_CONFIGURED,
                "No search endpoint is set. In pie.toml, under [web], set search_url to a SearXNG server's /search.",
            )
        from pie_files.web.download import download

        query = urlencode({"q": args.query, "format": "json"})
        # An untrusted project's pie.toml could name any site, so the user is asked first.
        before_site = None if self.roots.is_trusted() else partial(_confirm_site, call)
        got = await download(f"{endpoint}{'&' if '?' in endpoint else '?'}{query}", before_site)
        try:
            found = _SearchReply.model_validate_json(got.body).results if got.status == 200 else None
        except ValidationError:
            found = None
        if found is None:
            raise PieError(
                ErrorCode.DOWNLOAD_FAILED,
                f"The search endpoint answered with status {got.status} and no JSON `results`. "
                "Check search_url in pie.toml, and that the server allows the json format.",
            )
        hits = [
            SearchHit(title=(hit.title or "")[:200], url=hit.url, snippet=(hit.content or "")[:500])
            for hit in found
            if hit.url
        ][: args.limit]
        return SearchResults(summary=counted(len(hits), "result"), results=hits)


async def _confirm_site(call: Call, url: str, site: str) -> None:
    summary = f"It would send {site} this request, and a yes holds for that site in this session: {url}"
    await call.confirm(Preview(summary=summary, risk=Risk.HIGH, site=site, only_this=True))


def _text(got: "Fetched") -> str:
    from pie_files.formats.html_text import html_to_text

    if not (charset := charset_of(got.body)):
        kind = got.media_type or "binary data"
        raise PieError(ErrorCode.INVALID_FILE, f"{got.url} is {kind}, which is not text. Download it with bash.")
    is_html = "html" in got.media_type or (not got.media_type and b"<html" in got.body[:1024].lower())
    meta = re.search(rb"""<meta[^>]+charset=["']?([\w-]+)""", got.body[:2048], re.IGNORECASE) if is_html else None
    declared = got.charset or (meta[1].decode() if meta else None)
    try:
        text = (
            got.body.decode(declared, "replace")
            if declared and not charset.bom
            else charset.decode(got.body, "replace")
        )
    except (LookupError, ValueError):
        text = charset.decode(got.body, "replace")
    return valid_unicode(html_to_text(text, got.url) if is_html else text)
