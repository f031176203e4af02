"""The clients, which write through every interface for as long as the faults last."""

import time
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from functools import partial
from statistics import median

import trio

from faults.history import DROPPED, HUNG, NOT_SENT, PATIENCE_SECONDS, Answer, CampaignHistory, Request
from faults.host import Host, until
from faults.interfaces import LOST_CONNECTION, HttpInterface, Interface, SdkInterface, SocketInterface, failure, success
from faults.writes import BOARDS, BRANCH, LEVELS, WEIGHTS, Author, level_file
from pie_contracts import ErrorCode, PieError
from pie_sdk import ActionRun, action, serve_actions

_PAUSE_SECONDS = 0.15
_TURNS_IN_A_SESSION = 8
_WORTH_ASKING_AGAIN = (NOT_SENT, DROPPED, ErrorCode.OUTCOME_UNKNOWN, ErrorCode.STORAGE_FAILED)
_MAX_SENDINGS = 4
_PULSE = {"type": "repeat", "intervalSeconds": 0.3, "child": {"type": "action", "action": "campaign.write"}}


class Workload:
    """Runs the clients."""

    def __init__(self, host: Host, history: CampaignHistory, seed: int) -> None:
        self.stopping = False
        self._host = host
        self._history = history
        self._seconds: dict[str, deque[float]] = defaultdict(lambda: deque([0.005], maxlen=15))
        self._acted = trio.Event()
        self._steward, self._tree, self.stranger = (Author(n, seed, host.project) for n in ("own", "tree", "stranger"))
        self._authors = [Author(f"c{number}", seed, host.project) for number in range(8)]

    def usual_seconds(self, request: Request) -> float:
        return median(self._seconds[request.name])

    async def send(
        self, interface: Interface, request: Request, meanwhile: Callable[[], Awaitable[None]] | None = None
    ) -> None:
        """Whatever happens, even a cancel, the request gets one more answer in the history."""
        request.interface, answer = interface.name, Answer(code=NOT_SENT)
        try:
            with trio.fail_after(PATIENCE_SECONDS):
                await interface.open()
                answer, began = Answer(code=DROPPED), time.monotonic()
                await interface.send(request)
                with self._history.flying(request):
                    if meanwhile:
                        await meanwhile()
                    answer = await interface.receive()
                self._seconds[request.name].append(time.monotonic() - began)
        except LOST_CONNECTION:
            interface.close()
        except trio.TooSlowError:
            interface.close()
            answer = Answer(code=HUNG)
        finally:
            self._history.answered(request, answer)

    async def persist(self, interface: Interface, request: Request) -> None:
        """A request with a key is sent again after a passing failure."""
        await self.send(interface, request)
        while request.key and request.answers[-1].code in _WORTH_ASKING_AGAIN and len(request.answers) < _MAX_SENDINGS:
            await trio.sleep(0.1 * 2 ** len(request.answers))
            await self.send(interface, request)
        if not request.success:
            await trio.sleep(0.2)

    async def set_up(self) -> None:
        for name in BRANCH, *reversed(LEVELS):
            await self._host.client.call("scene_open", {"name": name, "create": True})
            await self.insist(self._steward.create)
        await until(
            lambda: all((self._host.project / level_file(name)).exists() for name in LEVELS), "the levels' files"
        )
        trees = {"pulse": _PULSE} | {name: {"type": "wait_until_stopped"} for name in BOARDS}
        for name, root in trees.items():
            arguments = {"treeId": name, "root": root, "start": True}
            await self.insist(partial(self._steward.request, "behavior_tree_create", arguments))

    async def insist(self, make: Callable[[], Request | None]) -> Request:
        """Make such requests until one succeeds. With no fault at work, one soon must."""
        interface, deadline = SdkInterface(self._host.peer), trio.current_time() + PATIENCE_SECONDS
        while True:
            request = make()
            assert request
            request.key = request.id
            await self.persist(interface, request)
            if _went_well(request):
                return request
            if trio.current_time() > deadline:
                last = request.answers[-1]
                raise PieError(HUNG, f"{request.name} still fails with no fault at work: {last.message or last.facts}")

    async def prove_alive(self) -> None:
        """One write of each kind. The undo also waits for any earlier one that the host has yet to finish."""
        author, self._acted = self._steward, trio.Event()
        for make in WEIGHTS:
            await self.insist(partial(make, author))
        session = await self.insist(lambda: author.request("session_new", {}))
        turn = await self.insist(lambda: author.turn(_session_id(session)))
        await self.insist(lambda: author.taking_back(turn))
        with trio.move_on_after(PATIENCE_SECONDS):
            await self._acted.wait()
        if not self._acted.is_set():
            raise PieError(HUNG, "The running tree no longer acts.")

    async def stop_trees(self) -> None:
        """After this, no write is on its way."""
        await self.insist(lambda: self._steward.request("behavior_tree_stop", {"treeId": "pulse"}))
        await self._history.changes.until(lambda: not self._history.in_flight)
        await self.insist(self._steward.create)

    async def repeat_latest(self) -> None:
        """Send the latest requests with keys once more, as clients would that had lost their answers."""
        latest = [each for each in self._history.requests.values() if each.key and each.success][-30:]
        for request in latest:
            await self.send(SdkInterface(self._host.peer), request)

    async def run_clients(self) -> None:
        """Until `stopping`. Two talk to the agent, and the others write by themselves."""
        peer, locate = self._host.peer, self._host.instance
        interfaces = [SdkInterface(peer), HttpInterface(locate), SocketInterface(locate)]
        interfaces += [
            SdkInterface(peer),
            HttpInterface(locate),
            SocketInterface(locate),
            SdkInterface(peer),
            HttpInterface(locate),
        ]
        async with trio.open_nursery() as nursery:
            for number, (author, interface) in enumerate(zip(self._authors, interfaces, strict=True)):
                nursery.start_soon(self._talk if number >= 6 else self._write, author, interface)
        for interface in interfaces:
            interface.close()

    async def _write(self, author: Author, interface: Interface) -> None:
        while not self.stopping:
            [make] = author.chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
            await self._make(author, interface, make(author), regret=0.8 if make is Author.tree else 0.12)

    async def _talk(self, author: Author, interface: Interface) -> None:
        while not self.stopping:
            await self.persist(interface, session := author.request("session_new", {}))
            for _ in range(_TURNS_IN_A_SESSION):
                if session.success and not self.stopping:
                    await self._make(author, interface, author.turn(_session_id(session)), regret=0.4)

    async def _make(self, author: Author, interface: Interface, request: Request, regret: float) -> None:
        """The write, perhaps its undo, and perhaps the same write again under its key."""
        chance = author.chance
        keyed, regrets, repeats = chance.random() < 0.5, chance.random() < regret, chance.random() < 0.15
        request.key = request.id if keyed else None
        await self.persist(interface, request)
        if regrets and request.success and (undo := author.taking_back(request)):
            undo.key = undo.id if keyed else None
            await self.persist(interface, undo)
        await trio.sleep(chance.uniform(0, 2 * _PAUSE_SECONDS))
        if keyed and repeats:
            await self.send(interface, request)

    async def serve_trees(self) -> None:
        """The action of the tree "pulse", which writes to the scene with the tree's rights."""

        async def write(run: ActionRun) -> None:
            request = self._tree.create()
            request.workers.append("behavior_tree")
            await self.send(_ActionInterface(run), request)
            if request.success:
                run.set("latest", request.id)
                self._acted.set()

        await serve_actions(self._host.client, [action(name="campaign.write", long=True)(write)])


class _ActionInterface(Interface):
    name = "tree"

    def __init__(self, run: ActionRun) -> None:
        self._run = run

    async def send(self, request: Request) -> None:
        self._request = request

    async def receive(self) -> Answer:
        try:
            return success(await self._run.call(self._request.name, self._request.arguments))
        except PieError as error:
            return failure(error)


def _went_well(request: Request) -> bool:
    """A turn or a script that failed is still answered with a success, which says how it ended."""
    if not (answer := request.success):
        return False
    ending = {"chat_send": "outcome", "script_run": "status"}.get(request.name)
    return not ending or answer.facts[ending] == "completed"


def _session_id(made: Request) -> str:
    assert made.success
    return str(made.success.facts["sessionId"])
