"""A client that calls a host as Pie's own does."""

import json

import httpx


class Pie(httpx.AsyncClient):
    def __init__(self, port, token):
        super().__init__(
            base_url=f"http://127.0.0.1:{port}", headers={"X-Pie-Token": token}, timeout=60, trust_env=False
        )

    async def tool(self, name, kind="tool", /, **data):
        """As pie-unity-rpc.js does, it first looks for the name and the kind in the manifest."""
        (listed,) = (await self.get("/manifest", params={"name": name})).json()["capabilities"]
        assert (listed["name"], listed["kind"], listed["deprecated"]) == (name, kind, False)
        return await self.result(name, data, kind)

    async def result(self, name, data, kind="tool"):
        response = await self.post(f"/{kind}/{name}", json=data)
        self.last = reply = response.json()
        assert (response.status_code, reply["ok"], reply["serverAvailability"]) == (200, True, ""), reply
        return json.loads(reply["result"])

    async def edit(self, action, target=None, **data):
        return (await self.result("unity_scene_object_edit", {"action": action, "target": target, **data}))["target"]

    async def transform(self, target):
        seen = await self.result("unity_scene_object_inspect", {"target": target})
        return [[seen[part][axis] for axis in "xyz"] for part in ("position", "rotation", "scale")]


def entries(user):
    return sorted((user / ".pie-unity" / "instances").glob("*.json"))
