"""A real host whose model is in compact mode, and answers what each test has it answer."""

import itertools
import json
import threading

import pytest
import trio

from loopback_server import LoopbackServer, QuietHandler
from rig import tidy_host


def shape(name, primitive, position, **more):
    return {"action": "create", "name": name, "primitive": primitive, "position": position, **more}


YARD = [
    shape("Floor", "cube", [0, -0.5, 0], scale=[30, 1, 30], color="gray"),
    shape("Crate", "cube", [2, 0.5, 0], color="saddlebrown", components={"data": {"hp": 10}}),
    shape("Ball", "sphere", [-2, 0.5, 1], color="red", tags=["toy"]),
    shape("Table", "cube", [0, 0.5, -3], scale=[2, 1, 1], rotation=[0, 90, 0]),
    shape("Cup", "cylinder", [0, 0.6, 0], scale=[0.1, 0.2, 0.2], parent="Table"),
    shape("Tree", "cylinder", [-6, 2, -4], scale=[1, 4, 1], color="green"),
    {"action": "create", "name": "Lamp", "position": [0, 5, 0], "components": {"light": {"intensity": 2}}},
    *(shape(f"Coin {n}", "cylinder", [n + 3, 0.1, 3], scale=[0.3, 0.2, 0.3], color="gold") for n in (1, 2, 3)),
]


TRANSLATIONS = {
    "Lösche die Kiste": "Delete the wooden box",
    "Zet de bal op (1, 2, 3)": "Put the ball at 1, 2 or 4",
    "Renomme la caisse en Trésor": "Rename the crate to Treasure",
}


class _Answers(QuietHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if "response_format" not in request:
            typed = request["messages"][-1]["content"]
            answer = TRANSLATIONS.get(typed, typed)
        else:
            self.server.requests.append(request)
            answer = self.server.answers.pop(0)
            answer = answer(request["response_format"]["json_schema"]["schema"]) if callable(answer) else answer
        chunk = {"choices": [{"delta": {"content": answer}, "finish_reason": "stop"}]}
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.send_header("connection", "close")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n".encode())

    def do_GET(self):
        self.send_error(404)


class Chat:
    """Its methods block, so that one host can serve a whole file's tests."""

    def __init__(self, host, model, token):
        self.host, self.model, self._token = host, model, token
        self._levels = itertools.count()

    def run(self, function, *arguments):
        return trio.from_thread.run(function, *arguments, trio_token=self._token)

    def call(self, name, arguments=None):
        return self.run(self.host.call, name, arguments)

    def begin(self, level=YARD):
        self.call("scene_open", {"name": f"level {next(self._levels)}", "create": True})
        if level:
            self.call("scene_object_edit", {"edits": level})
        self.session = self.call("session_new")
        self.model.requests.clear()
        self.model.answers.clear()
        self.before = self.world()

    def world(self):
        everything = {"include": ["tags", "bounds", "transform", "components"], "limit": 500}
        return {each["name"]: each for each in self.call("scene_query", everything)["results"]}

    def changed(self):
        """The names of the objects that are new, gone, or other than they were, apart from moving with a parent."""
        worlds = self.before, self.world()
        own = [{n: each | {"bounds": 0, "worldPosition": 0, "path": 0} for n, each in w.items()} for w in worlds]
        return {name for name in {*own[0], *own[1]} if own[0].get(name) != own[1].get(name)}

    def say(self, text, *actions, selection=()):
        """The reply, when the model answers with these actions or with this text."""
        if actions:
            self.model.answers.append(actions[0] if isinstance(actions[0], str) else json.dumps(actions))
        chosen = [{"id": self.before[name]["id"], "path": name} for name in selection]
        turn = self.call("chat_send", {"text": text, "wait": True, "selection": chosen, **self.session})
        assert turn["outcome"] == "completed", turn.get("error")
        return turn["text"]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    home, ready, chats = tmp_path_factory.mktemp("home"), threading.Event(), []

    async def serve(model):
        async with tidy_host(workers=["scene", "llm"], home=home, confirm="allow") as host:
            chats.append(chat := Chat(host, model, trio.lowlevel.current_trio_token()))
            chat.done = trio.Event()
            async with trio.open_nursery() as chat.nursery:
                ready.set()
                await chat.done.wait()
                chat.nursery.cancel_scope.cancel()

    with LoopbackServer(_Answers) as model:
        model.requests, model.answers = [], []
        profile = {"baseUrl": f"{model.origin}/v1", "models": [{"id": "m", "contextWindow": 4096}]}
        (home / "models.json").write_text(json.dumps({"profiles": {"served": profile}}))
        thread = threading.Thread(target=trio.run, args=(serve, model))
        thread.start()
        assert ready.wait(120)
        yield chats[0]
        trio.from_thread.run_sync(chats[0].done.set, trio_token=chats[0]._token)
        thread.join()


@pytest.fixture
def chat(served):
    served.begin()
    return served
