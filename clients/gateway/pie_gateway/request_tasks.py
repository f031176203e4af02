"""hypercorn's task for each request, with a queue that yields only when it must wait.

trio's own yields at both ends of every message, which makes five more trips through the event loop for a small request.
"""

from collections.abc import Awaitable, Callable
from typing import Any

import trio
from hypercorn.config import Config
from hypercorn.trio import task_group
from hypercorn.typing import AppWrapper, ASGIReceiveEvent, Scope, TaskGroup


class RequestTasks(task_group.TaskGroup):
    def __init__(self, connections_own: TaskGroup) -> None:
        self._group = connections_own

    def spawn(self, func: Callable[..., Any], *args: Any) -> None:
        self._group.spawn(func, *args)

    async def spawn_app(
        self, app: AppWrapper, config: Config, scope: Scope, send: Callable[[Any], Awaitable[None]]
    ) -> Callable[[ASGIReceiveEvent], Awaitable[None]]:
        inlet, outlet = trio.open_memory_channel[ASGIReceiveEvent](config.max_app_queue_size)

        async def put(event: ASGIReceiveEvent) -> None:
            try:
                return inlet.send_nowait(event)
            except trio.WouldBlock:
                pass
            return await inlet.send(event)

        async def receive() -> ASGIReceiveEvent:
            try:
                return outlet.receive_nowait()
            except trio.WouldBlock:
                pass
            return await outlet.receive()

        threads = trio.to_thread.run_sync, trio.from_thread.run
        self.spawn(task_group._handle, app, config, scope, receive, send, *threads)
        return put
