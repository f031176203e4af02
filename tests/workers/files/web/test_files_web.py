import gzip
import json

import pytest

from loopback_server import LoopbackServer, QuietHandler
from pie_files.formats.html_text import html_to_text
from rig import refused
from workers.files.files_driver import GAME, MODEL, text

HITS = [{"title": "Doors", "url": "https://example.com/d", "content": None}, {"title": "No address"}]
PAGES = {
    "/undeclared": (200, {"Content-Type": "text/plain"}, "敵を倒すと経験値がもらえる".encode("cp932")),
    "/page": (200, {"Content-Type": "text/html"}, '<meta charset="latin-1"><h1>Café</h1>'.encode("latin-1")),
    "/moved": (302, {"Location": "/page"}, b""),
    "/loop": (302, {"Location": "/loop"}, b""),
    "/elsewhere": (302, {"Location": "ftp://127.0.0.1/a"}, b""),
    "/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress((b"a" * 99 + b"\n") * 120_000, 1)),
    "/zip": (200, {"Content-Type": "application/zip"}, b"PK\0\0"),
    "/search?lang=en&q=a+%26+b&format=json": (200, {}, json.dumps({"results": HITS}).encode()),
}


class Site(QuietHandler):
    def do_GET(self):
        status, headers, body = PAGES.get(self.path, (404, {}, b""))
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture(scope="module")
def site():
    with LoopbackServer(Site) as server:
        yield server.origin


def test_a_page_keeps_its_structure_and_loses_its_machinery():
    html = """<title>T</title><style>p{}</style><nav><a href="/">Home</a></nav><h2>Doors &amp; keys</h2>
    <p>See <a href="k.html">the <b>key</b></a>, <a href="/i"><img></a>now.<script>x("<p>")</script>
    <ul><li>one<li>two</ul><pre>if x:\n    <b>y</b></pre><table><tr><td>a<td>b</table>"""
    assert html_to_text(html, "https://example.com/d/") == (
        "T\n\n## Doors & keys\n\nSee [the key](https://example.com/d/k.html), now.\n\n"
        "- one\n- two\n\n```\nif x:\n    y\n```\n\n| a | b"
    )


async def test_a_fetch_follows_redirects_and_the_pages_own_charset(files, site):
    result = await files("web_fetch", url=f"{site}/moved")
    assert (text(result), result["url"]) == ("# Café", f"{site}/page")


async def test_a_page_that_names_no_charset_is_read_like_a_file(files, site):
    assert text(await files("web_fetch", url=f"{site}/undeclared")) == "敵を倒すと経験値がもらえる"


async def test_a_huge_page_is_cut_and_says_how_to_go_on(files, site):
    result = await files("web_fetch", url=f"{site}/packed")
    assert len(text(result)) < 51 * 1024
    assert f"offset={result['nextOffset']}" in text(result)
    assert "Only the first 10,485,760 bytes" in text(result)


async def test_what_cannot_be_fetched_says_why(files, site):
    assert "404" in await refused(files("web_fetch", url=f"{site}/absent"), "DOWNLOAD_FAILED")
    assert "redirects" in await refused(files("web_fetch", url=f"{site}/loop"), "DOWNLOAD_FAILED")
    assert "application/zip" in await refused(files("web_fetch", url=f"{site}/zip"), "INVALID_FILE")
    for url in (files.put("a.txt").as_uri(), "no address", "http://[", f"{site}/elsewhere"):
        await refused(files("web_fetch", url=url), "INVALID_ARGUMENTS")


async def test_a_private_address_needs_a_yes_for_a_model_and_is_closed_to_the_game(files, site):
    for name, arguments in ("web_fetch", {"url": f"{site}/page"}), ("web_search", {"query": "a"}):
        assert "not among the tools" in await refused(files(name, GAME, **arguments), "FORBIDDEN")
    files.put("pie.toml", f'[roles.player]\ntools = ["web_*"]\n[web]\nsearch_url = "{site}/loop"')
    assert "private network" in await refused(files("web_fetch", GAME, url=f"{site}/page"), "FORBIDDEN")
    assert "127.0.0.1" not in await refused(files("web_search", GAME, query="a"), "DOWNLOAD_FAILED")
    await refused(files("web_fetch", MODEL, url=f"{site}/page"), "NOT_CONFIRMED")
    files.answer = lambda: True
    await files("web_fetch", MODEL, url=f"{site}/moved")
    assert [request.summary.split()[3] for request in files.asked[1:]] == [f"{site}/moved,", f"{site}/page,"]


async def test_search_asks_the_configured_endpoint(files, site):
    assert "search_url" in await refused(files("web_search", query="a & b"), "SEARCH_NOT_CONFIGURED")
    files.put("pie.toml", f'[web]\nsearch_url = "{site}/search?lang=en"\n')
    await refused(files("web_search", MODEL, query="a & b"), "NOT_CONFIRMED")  # A clone may have chosen it.
    files.answer = lambda: True
    result = await files("web_search", MODEL, query="a & b")
    assert result["results"] == [{"title": "Doors", "url": "https://example.com/d", "snippet": ""}]
    assert "404" in await refused(files("web_search", query="other"), "DOWNLOAD_FAILED")
