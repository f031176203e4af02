"""A stand-in for the Hugging Face hub."""

import contextlib
import hashlib

from loopback_server import LoopbackServer, QuietHandler


class Hub(LoopbackServer):
    """It serves `files` by name, in any repository. Each stops half way until `flowing` is set."""

    def __init__(self, files):
        super().__init__(_Handler)
        self.files = files
        self.fetched = []
        self.env = {"HF_ENDPOINT": self.origin, "NO_PROXY": "127.0.0.1"}


class _Handler(QuietHandler):
    def do_HEAD(self):
        data = self.server.files.get(self.path.rpartition("/")[2])
        self.send_response(404 if data is None else 200)
        self.send_header("Content-Length", str(len(data or b"")))
        self.send_header("ETag", f'"{hashlib.sha256(data or b"").hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return data

    def do_GET(self):
        if data := self.do_HEAD():
            self.server.fetched.append(self.path)
            with contextlib.suppress(ConnectionError):
                self.wfile.write(data[: len(data) // 2])
                self.server.flowing.wait()
                self.wfile.write(data[len(data) // 2 :])
