"""What a later release will be asked about the story. The answers are those of the host that lived it."""

from released.saved import AND_MORE, perform, texts_of

UNSAVED = {"call": "scene_object_edit", "arguments": {"action": "create", "name": "Unsaved"}, "key": "an edit"}
ONCE = {"call": "bash", "arguments": {"command": "echo once >> count.txt"}, "key": "a command"}
_OF_AN_OBJECT = ("name", "active", "tags", "layer", "position", "rotation", "scale", "components")
_CHANGED_FILES = ("notes.txt", "flag.txt")


class Questions:
    def __init__(self, http, project):
        self.steps = []
        self.http = http
        self._project = project

    async def ask(self, why, call, arguments, *fields, files=(), **more):
        """Keeps these fields of the result, whole. Wording for people is left out, as a release may change it."""
        step = {"why": why, "call": call, "arguments": arguments, **more}
        reply = await perform(self.http, step)
        assert reply["ok"], (why, reply)
        step["reply"] = {"ok": True, "result": {field: reply["result"][field] for field in fields}}
        self.steps.append(step | ({"files": texts_of(self._project, files)} if files else {}))
        return step["reply"]["result"]

    def state(self, why, call, arguments, reply, **more):
        """For an answer that only a host which has been stopped can give."""
        self.steps.append({"why": why, "call": call, "arguments": arguments, **more, "reply": reply})

    async def level(self, why):
        for each in (await self.ask(why, "scene_query", {}, "total", "results"))["results"]:
            await self.ask(f"{why}: {each['path']}", "scene_object_inspect", {"target": each["id"]}, *_OF_AN_OBJECT)


async def about_the_audit_log(questions):
    entries = (await perform(questions.http, {"call": "audit_read", "arguments": {"limit": 1}}))["result"]["entries"]
    wanted = {"before": entries[-1]["number"] + 1, "sums": False, "failed": False, "limit": 500}
    await questions.ask("The audit log", "audit_read", wanted, "entries")


async def about_the_rest(questions, memories):
    await _about_the_world(questions)
    await _about_sessions(questions, memories)
    await _about_undoing(questions, memories)
    _about_going_on(questions, memories)


async def _about_the_world(questions):
    ask = questions.ask
    await ask(
        "A repeated key gives the first result", UNSAVED["call"], UNSAVED["arguments"], "objects", key=UNSAVED["key"]
    )
    questions.state("A keyed command does not run again", **ONCE, reply={}, files={"count.txt": "once\n"})
    await questions.level("The level, with the edit that only the journal has")
    await ask("The other level", "scene_open", {"name": "cellar"}, "objectCount")
    await questions.level("The other level")
    await ask("The prefab", "scene_object_edit", {"action": "create", "prefab": "House"}, "created")
    await ask("The export", "scene_import", {"path": "village.gltf"})
    await ask("The export's extras", "scene_object_inspect", {"target": "Crâte"}, "tags", "layer", "components")
    await ask("Back to the first level", "scene_open", {"name": "main"}, "objectCount")
    await ask("A running tree", "behavior_tree_status", {"treeId": "guard"}, "state")
    await ask("Its blackboard", "behavior_tree_get_blackboard", {"treeId": "guard"}, "values")
    await ask("The shared one", "behavior_tree_get_blackboard", {"sharedBlackboard": "village"}, "values")
    questions.state("A tool's setting", "web_search", {"query": "gates"}, {"errorCode": "TOOL_DISABLED"})
    await ask("The project's extension is trusted", "extensions_list", {}, "extensions")


async def _about_sessions(questions, memories):
    ask, player = questions.ask, {"token": memories.player}
    await ask("The current session", "chat_get_state", {}, "sessionId", "position", "messageCount", "interrupted")
    await ask("Every branch", "session_entries", {}, "entries")
    await ask("What follows the compaction", "chat_get_messages", {}, "messages")
    await ask("The fork", "chat_get_messages", {"sessionId": memories.fork}, "messages")
    await ask("The to-do list", "todo_list", {}, "items")
    await ask("A repeated turn", "chat_send", {"text": "Hello", "clientTurnId": "greeting"}, "outcome", "text")
    await ask("A player's token, session and cursor", "timeline_read", {"cursor": memories.cursor}, "changes", **player)
    spent = {"errorCode": "BUDGET_EXCEEDED"}
    questions.state("What the player has spent", "chat_send", {"text": "Please", "wait": True}, spent, **player)
    session = {"sessionId": memories.interrupted}
    (await ask("The interrupted turn", "chat_get_messages", session, "messages"))["messages"].append(AND_MORE)
    stopped = {"interrupted": True, "isBusy": False, "unsent": [{"text": "Make it tall"}, {"text": "Then a moat"}]}
    questions.state("Its queued messages are handed back", "chat_get_state", session, {"result": stopped})


async def _about_undoing(questions, memories):
    ask = questions.ask
    await ask("A stored turn is rewound", "turn_rewind", {"clientTurnId": "building"}, "total", files=_CHANGED_FILES)
    await ask("Its tree has gone", "behavior_tree_status", {"treeId": "gatekeeper"}, "found")
    await ask("A stored call is undone", "call_undo", {"callId": memories.destroying}, "total")
    await questions.level("The level after both")
    saved_game = {"sessionId": memories.main, "position": memories.position}
    await ask("A saved game", "session_resume", saved_game, "sessionId")
    await ask("A saved game's messages", "chat_get_messages", {}, "messages")


def _about_going_on(questions, memories):
    message = {"sessionId": memories.interrupted, "text": "Go on", "wait": True}
    said = ["Build a tower", "It begins to rain", "About wells"]
    done = {"result": {"outcome": "completed"}}
    questions.state("The interrupted session goes on", "chat_send", message, done, modelReads=said)
    greeting, baked = {"text": "Hello", "wait": True}, ["Knock twice on gates"]
    questions.state("The bundle", "chat_send", greeting, done, token=memories.newcomer, modelReads=baked)
