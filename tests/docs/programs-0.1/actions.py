import trio
from pie_sdk import ActionRun, Client, action, serve_actions


@action
def shout(words: str, run: ActionRun):
    """Call out to whoever is near."""
    print(f"{run.tree_id}: {words}")
    run.set("shouted", True)


@action(long=True)
async def rest(seconds: float = 1):
    """Stand still for a while."""
    await trio.sleep(seconds)


async def main():
    async with Client.connect() as client:
        await serve_actions(client, [shout, rest])  # Or only for one `world=` or `tree_id=`.


trio.run(main)
