"""A server of the 2025 protocol with the faults of real ones. It needs no SDK, so it starts at once."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TOOLS = [
    *({"name": name, "inputSchema": {}} for name in ("who", "grow", "reject", "hang", "cut", "spawn")),
    {"name": "crash", "inputSchema": {}, "annotations": {"readOnlyHint": True}},
    {"name": "no_schema"},
    {"name": "bad_schema", "inputSchema": {"properties": {"a": {"type": "wibble"}}}},
    {"name": "huge_schema", "inputSchema": {"properties": {"a": {"maximum": 10**30}}}},
]


def answer(request, run):
    method, params = request["method"], request.get("params", {})
    if method == "initialize":
        info = {"name": "rough", "version": "1"}
        body = {"result": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}}
    elif method == "tools/list":
        body = {"result": {"tools": TOOLS[2:]} if params.get("cursor") else {"tools": TOOLS[:2], "nextCursor": "2"}}
    elif method == "tools/call" and params["name"] != "reject":
        body = {"result": {"content": [{"type": "text", "text": run(params["name"])}]}}
    else:
        body = {"error": {"code": -32601, "message": "Not in this build"}}
    return json.dumps({"jsonrpc": "2.0", "id": request["id"]} | body)


def run_on_stdio(name):
    with Path("calls").open("a") as calls:
        print(name, file=calls)
    if name == "crash":
        sys.exit(f"Out of memory with {os.environ.get('API_TOKEN')}")
    if name == "hang":
        time.sleep(600)
    if name == "grow":
        TOOLS.append({"name": "grown", "inputSchema": {}})
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}))
    if name == "spawn":
        return str(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"]).pid)
    return json.dumps({"pid": os.getpid(), "env": dict(os.environ)}) if name == "who" else "half \ud83d"


class Editor(ThreadingHTTPServer):
    """It has its port from the start, and refuses connections until it is `up`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.server_bind()
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.calls = []
        self.reload()

    def reload(self):
        self.session = uuid.uuid4().hex

    @contextlib.contextmanager
    def up(self):
        self.server_activate()
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        try:
            yield
        finally:
            self.shutdown()
            self.server_close()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.headers["Authorization"] != "Bearer open-sesame":
            self.reply(401)
        elif request["method"] != "initialize" and self.headers["Mcp-Session-Id"] != self.server.session:
            self.reply(400)
        elif "id" not in request:
            self.reply(202)
        else:
            body = answer(request, lambda name: self.server.calls.append(name) or "Done in the editor.")
            if request.get("params", {}).get("name") != "crash":
                self.reply(200, body)

    def reply(self, status, body=""):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Mcp-Session-Id", self.server.session)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    if "--noisy" in sys.argv:
        print("Starting up...\nLoading", end="")
    if "--stubborn" in sys.argv:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
    for line in sys.stdin:
        if "id" in (request := json.loads(line)):
            print(answer(request, run_on_stdio), flush=True)
    if "--stubborn" in sys.argv:
        time.sleep(600)
