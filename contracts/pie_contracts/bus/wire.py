"""The header of every bus message, and the bodies that belong to the protocol itself."""

from typing import Any, Literal

from pydantic import Field

from pie_contracts.bus.capability import Capability
from pie_contracts.bus.copies import GameClaim
from pie_contracts.bus.engines import Claim
from pie_contracts.bus.limits import MAX_ID_CHARACTERS, PROTOCOL_VERSION
from pie_contracts.model import Model

Kind = Literal["hello", "welcome", "call", "progress", "result", "error", "cancel", "event", "facts", "ping", "bye"]
Origin = Literal["person", "model"]
Step = Literal["prepare", "diff", "undo"]

OWNER = "owner"
AUTHORED = "authored"
PLAY = "play"
PEER_NAME = r"^[a-z0-9_]{1,64}$"
WrittenBy = Literal["model", "script"]


class Stamp(Model):
    """On whose behalf a call runs. The kernel sets it, and nested calls inherit it."""

    role: str = OWNER
    user: str | None = Field(default=None, description="Which of the role's people. The owner has none.")
    origin: Origin = "person"
    session: str | None = None
    turn: str | None = None
    client: str | None = Field(default=None, description="Tells apart the models that call from outside any session.")
    started_by: str | None = Field(default=None, description="The call that began this work in the background.")
    world: str = AUTHORED
    level: str | None = Field(default=None, description="The built-in level that the work is in, open or not.")
    engine: str | None = Field(default=None, description="Stands for the engine's scene that it is in instead.")

    @property
    def principal(self) -> str:
        """Whom sessions, events and budgets belong to: `owner`, or such as `player:ada`."""
        return self.role if self.user is None else f"{self.role}:{self.user}"

    def reaches(self, principal: str) -> bool:
        return self.role == OWNER or self.principal == principal


class Header(Model):
    """The first of a message's two frames."""

    v: int = PROTOCOL_VERSION
    kind: Kind
    id: str = Field(
        default="",
        max_length=MAX_ID_CHARACTERS,
        description="The call that this message is about. Unique for all time.",
    )
    target: str = Field(default="", max_length=256, description="The capability to call.")
    time_left: float | None = Field(default=None, description="Seconds.")
    parent: str | None = Field(default=None, description="The call in the sender's hands that this one is nested in.")
    key: str | None = Field(default=None, min_length=1, max_length=256, description="An idempotency key.")
    call_id: str | None = Field(default=None, description="On a reply: the id that the key determined.")
    origin: Origin | None = Field(default=None, description="A caller that speaks for a model says so here.")
    caller: str | None = Field(
        default=None, pattern=PEER_NAME, description="For the audit log, if the peer's name does not say it."
    )
    client: str | None = Field(default=None, max_length=256, description="With `origin`: which of the caller's models.")
    written_by: WrittenBy | None = Field(default=None, description="From the kernel: who chose the arguments.")
    attended: bool | None = Field(default=None, description="The caller can put a confirmation to a person.")
    passive: bool | None = Field(default=None, description="It waits for an idle worker, instead of starting it.")
    frame: bool | None = Field(default=None, description="It is made every frame, so the audit log only counts it.")
    stamp: Stamp | None = Field(
        default=None,
        description="To the kernel: that of the call which began this work, and which has since ended. "
        "On the reply to such a call: the stamp to go on with, if the work is now in another level.",
    )
    step: Step | None = Field(default=None, description="What the kernel wants instead of the call itself.")
    approved: str | None = Field(default=None, description="The fingerprint of the preview that a person agreed to.")
    replay: Literal["again", "recall"] | None = Field(
        default=None,
        description="A kernel that has since died may have run this call. `recall` only asks for its result.",
    )


class Address(Model):
    """What it takes to reach a kernel."""

    endpoint: str
    token: str
    server_key: str | None = Field(default=None, description="The kernel's public CURVE key, for a tcp endpoint.")


class Facts(Model):
    """What peers say about themselves, for `health`. Over all peers, counts are added and a flag needs only one."""

    behavior_tree_active_count: int = Field(default=0, ge=0, description="Trees that run or are paused, in any world.")
    play_mode_active: bool = Field(default=False, description='The world "play" exists, even if it is paused.')
    runtime_active: bool = Field(default=False, description="A running game is attached as a peer.")


class Hello(Model):
    """Opens a connection. Sent again, it replaces what the peer said before."""

    name: str = Field(default="client", pattern=PEER_NAME)
    token: str
    pid: int | None = None
    capabilities: list[Capability] = Field(default_factory=list)
    guest: bool = Field(
        default=False, description="Its capabilities come from the project, so each gives way if its name is taken."
    )
    problems: list[str] = Field(default_factory=list, description="Why something that it should provide is missing.")
    facts: Facts | None = Field(default=None, description="A `facts` message replaces them, and nothing else.")
    level: str | None = Field(default=None, description="From the scene worker: the level that is open.")
    claim: Claim | None = Field(default=None, description="From an engine: the world that it provides.")
    game: GameClaim | None = Field(default=None, description="From a built-in game's process: the world that it runs.")
    serving: bool = Field(default=True, description="False while the peer is not yet, or no longer, taking calls.")
    working: list[str] | None = Field(default=None, description="Work outside any call, which a restart waits for.")
    launch: str | None = Field(default=None, description="The supervisor's id for a process that it started.")
    port: int | None = Field(default=None, description="The HTTP port, from the gateway.")


class Bye(Model):
    """The kernel's request to a worker that it started: stop."""

    replaced: bool = Field(default=False, description="Hand over to the next process, and finish what is in hand.")


class Welcome(Model):
    """The kernel's answer to a first `hello`."""

    epoch: str = Field(description="New each time a kernel starts.")
    instance_id: str
    project_path: str = Field(description="Empty for all but the owner, like `statePath`.")
    state_path: str
    role: str
    user: str | None = None
    port: int | None = Field(default=None, description="The HTTP port that the gateway should have.")
    port_required: bool = Field(default=False, description="The user asked for that port, so no other will do.")


class Progress(Model):
    """A report from a running call."""

    fraction: float | None = Field(default=None, ge=0, le=1)
    message: str | None = None
    data: Any = None
    confirmation_id: str | None = Field(
        default=None,
        description="To an `attended` caller: this confirmation has opened or closed.",
    )
