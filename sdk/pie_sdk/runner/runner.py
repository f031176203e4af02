"""The Runner: the main conversation, and all that concerns the whole game."""

from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Self

from pie_contracts import Capability, Progress, Stamp
from pie_contracts.agent.characters import LegalAction
from pie_contracts.agent.chat import Turn
from pie_contracts.agent.timeline import TimelineChange, TimelineItem, TimelineStatus
from pie_contracts.bus.wire import OWNER, Facts, Header, Hello, Welcome
from pie_contracts.errors import Failure
from pie_contracts.host.status import Instance
from pie_host_project.home import pie_home
from pie_host_project.keeper import KernelConfig, KernelStatus
from pie_host_project.settings import PLAYER, HostSettings, ProjectFile
from pie_sdk.runner.background.runner_state import RunnerState
from pie_sdk.runner.conversation import Conversation
from pie_sdk.signature import Function
from pie_sdk.tools import Tool

# pydantic builds a model on its first use, which would otherwise be in the middle of a frame.
for _model in (
    *(Stamp, Header, Hello, Welcome, Facts, Failure, Progress, Capability),
    *(Instance, ProjectFile, HostSettings, KernelConfig, KernelStatus),
    *(Turn, LegalAction, TimelineChange, TimelineItem, TimelineStatus),
):
    _model.model_rebuild()


class Runner(Conversation):
    """The agent inside a game. Call `poll` once a frame, and use the Runner only on that thread.

    It finds the host of `workspace`, or starts one with `workers` that ends with it. Sessions, logs and `models.json`
    are in `state`. Its sessions belong to `user` of `role`.
    """

    def __init__(
        self,
        workspace: str | Path,
        state: str | Path | None = None,
        *,
        role: str = PLAYER,
        user: str | None = None,
        workers: Sequence[str] | None = None,
    ) -> None:
        home = pie_home() if state is None else Path(state).expanduser().absolute()
        stamp = Stamp(role=role, user=None if role == OWNER else user)
        folder = Path(workspace).expanduser().absolute()
        shared = RunnerState(folder, home, workers, stamp, lambda error: self._driver.report(error))
        super().__init__(shared, "main", None, None)
        self._characters: list[Conversation] = []
        self._paused = False
        shared.thread.start(shared.run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Unlike `close`, it waits until a host that the Runner started has stopped."""
        self.close()
        self._shared.thread.wait_for_end()

    @property
    def connected(self) -> bool:
        """A host is there. There is no need to wait for that: what is sent meanwhile is kept."""
        return self._shared.connection.welcome is not None

    def poll(self, budget: float = 0.001) -> None:
        """Run the callbacks and tools that are waiting. After `budget` seconds, the rest wait for the next poll."""
        self._shared.inbox.deliver(budget)

    def character(self, name: str, persona: str = "", tools: Iterable[Function | Tool | str] = ()) -> Conversation:
        """Another conversation, which has only these tools. A text among them names tools of the host's."""
        self._check_open()
        if isinstance(tools, str):
            raise TypeError(f'`tools` is a list. Write ["{tools}"].')
        tools = list(tools)
        character = Conversation(self._shared, name, [each for each in tools if isinstance(each, str)], self)
        self._characters = [*(each for each in self._characters if not each._closed), character]
        character.set_persona(persona)
        for each in tools:
            if not isinstance(each, str):
                character.add_tool(each)
        return character

    def set_config(
        self,
        *,
        api_key: str | None = None,
        provider: str | None = None,
        model: str | None = None,
        base_url: str | None = None,
    ) -> None:
        """Choose the model. Each new kernel is told again, and nothing is written to disk."""
        given = {"apiKey": api_key, "provider": provider, "model": model, "baseUrl": base_url}
        config = {key: value for key, value in given.items() if value is not None}
        self._shared.thread.submit(partial(self._shared.configure, config))

    def install_skill(self, name: str, content: str) -> None:
        """Add or replace a skill, given the text of its SKILL.md. Turns that are sent after this have it."""
        self._shared.thread.submit(partial(self._shared.install_skill, {"name": name, "content": content}))

    def pause(self) -> None:
        """Abort every turn, recording and speech, and close the connections to the model. Later sends are held."""
        if self._paused:  # A second pause must not drop the sends that the first is holding.
            return
        self._paused = True
        self._shared.thread.submit(partial(self._shared.set_paused, True))
        for conversation in (self, *self._characters):
            conversation._abort(disconnect=True)
            conversation.cancel_recording()
            conversation.stop_speaking()

    def unpause(self) -> None:
        self._paused = False
        self._shared.thread.submit(partial(self._shared.set_paused, False))

    def close(self) -> None:
        """Close every conversation and leave the host. One that the Runner started stops."""
        for character in self._characters:
            character.close()
        super().close()
        self._shared.thread.submit(self._shared.close)
