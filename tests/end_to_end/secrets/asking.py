"""A scripted model's turn, with a person there who gives one answer to everything."""

import contextlib
import json

from pie_host_process.tasks import background
from pie_sdk.client import attending
from rig import web


@contextlib.asynccontextmanager
async def answering(host, *, allow, always=False):
    """Gives the list of what the person is asked."""
    asked, events = [], await host.client.events(types=["confirmation_requested"])

    async def answer():
        async for event in events:
            asked.append(event.data)
            reply = {"confirmationId": event.data["confirmationId"], "allow": allow, "always": always}
            await host.call("confirmation_answer", reply)

    async with attending(host.client, None), background() as nursery:
        nursery.start_soon(answer)
        yield asked


async def turn(host, model, *replies, say="Go on.", allow=False, always=False):
    """What the person was asked, and all that the model had been sent by the end."""
    model.play([*replies, {"text": "Done."}])
    async with answering(host, allow=allow, always=always) as asked:
        ended = await host.call("chat_send", {"text": say, "wait": True})
    assert ended["outcome"] == "completed", ended
    return asked, json.dumps(model.requests[-1]["messages"])


def put(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def as_player(host, token):
    client = web(host)
    client.headers["Authorization"] = f"Bearer {token}"
    return client
