import trio
from pie_sdk import Client


async def main():
    async with Client.connect() as client:  # Or Client.connect("path/to/project").
        made = await client.call("scene_object_edit", {"action": "create", "primitive": "cube"})
        print(made["summary"])


trio.run(main)
