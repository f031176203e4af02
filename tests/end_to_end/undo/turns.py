"""What the tests of undo share: a host whose model does as it is told."""

import contextlib

from pie_sdk.client import peer_of
from pie_sdk.testing import ScriptedModel
from rig import tidy_host


class Studio:
    def __init__(self, host, model):
        self.host, self.model, self.call, self.project = host, model, host.call, host.project

    async def turn(self, turn_id, *calls, **request):
        """Returns the text of the tools' results."""
        asked = [{"name": name, "arguments": arguments} for name, arguments in calls]
        self.model.play([{"tool_calls": asked}] * bool(calls) + [{"text": "Done."}])
        request |= {"text": f"Do {turn_id}", "clientTurnId": turn_id, "wait": True}
        assert (await self.call("chat_send", request))["outcome"] == "completed"
        return [message["content"] for message in self.model.requests[-1]["messages"][-len(calls) :]]

    async def call_id(self, name, arguments=None, **options):
        reply = await peer_of(self.host.client).exchange(name, arguments, **options)
        reply.unwrap()
        return reply.call_id

    async def rewind(self, turn_id):
        return await self.call("turn_rewind", {"clientTurnId": turn_id})

    async def names(self):
        return [found["name"] for found in (await self.call("scene_query"))["results"]]

    async def x_of(self, target):
        return (await self.call("scene_object_inspect", {"target": target}))["position"][0]

    async def count(self):
        return (await self.call("scene_query", {"limit": 1}))["total"]

    @property
    def state(self):
        [folder] = (path.parent for path in self.host.home.rglob("changes.jsonl"))
        return folder


@contextlib.asynccontextmanager
async def studio(*workers, project=None, **options):
    with ScriptedModel([]) as model:
        async with tidy_host(project, workers=[*workers, "llm"], model=model, **options) as host:
            yield Studio(host, model)


def create(name, **fields):
    return "scene_object_edit", {"action": "create", "name": name, **fields}


def destroy(target):
    return "scene_object_edit", {"action": "destroy", "target": target}


def move(target, x):
    return "scene_object_edit", {"action": "update", "target": target, "position": [x, 0, 0]}


def write(path, content):
    return "write_file", {"path": path, "content": content}


def tree(tree_id, seconds=1):
    return "behavior_tree_create", {"treeId": tree_id, "root": {"type": "wait", "seconds": seconds}}


def drags(target, count):
    """A script that makes this many calls, which is a multiple of 10. The last move is to `count`."""
    edit = f'ctx.edit({{action: "update", target: "{target}", position: [n, 0, 0]}})'
    loop = f"for (let n = 10; n <= {count}; n += 10) await Promise.all(Array.from({{length: 10}}, () => {edit}));"
    limits = {"totalTimeoutMs": 600_000, "perStepTimeoutMs": 30_000, "maxFrames": 100_000}
    return "script_run", {"script": f"export async function run(ctx) {{ {loop} }}"} | limits
