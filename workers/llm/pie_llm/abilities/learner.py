"""When to ask a model's server and the catalog about it. Asking runs in the background, and each wait is bounded."""

import contextlib
import logging
import time
from collections.abc import Iterable, Iterator

import trio

from pie_contracts import PieError
from pie_host_process.child import ChildFailedError, OnDemand
from pie_host_process.jobs import JobProcess
from pie_host_project.secrets.keys import without_keys
from pie_llm.abilities import discovery
from pie_llm.abilities.facts import ModelFacts
from pie_llm.abilities.known import KnownModels, key_of
from pie_llm.abilities.prices import Lookup
from pie_llm.endpoint import OLLAMA, Endpoint
from pie_llm.errors import stated_window
from pie_llm.providers.presets import PRESETS
from pie_llm.reply.builder import ReplyBuilder

log = logging.getLogger(__name__)

_SERVER_SECONDS = 5
_CATALOG_SECONDS = 30
_LISTING_SECONDS = 1
_HOSTED_FRESH_SECONDS = 86_400
_SERVED_FRESH_SECONDS = 60  # Its owner may start it again with another model or window.


def _key(endpoint: Endpoint) -> str:
    return key_of(endpoint.info.base_url, endpoint.info.id)


def _is_hosted(endpoint: Endpoint) -> bool:
    return PRESETS[endpoint.preset].needs_key


class AbilityLearner:
    """Keeps `KnownModels` fresh, from servers, the price catalog and the models' own replies."""

    def __init__(self, known: KnownModels, fetch: discovery.Fetch, nursery: trio.Nursery) -> None:
        self._known = known
        self._fetch = fetch
        self._nursery = nursery
        self._asking: dict[str, trio.Event] = {}
        self._next_ask: dict[str, float] = {}
        self._next_load: dict[str, float] = {}
        self._slow: set[str] = set()
        self._catalog = OnDemand(lambda: JobProcess.start_module("pie_llm.abilities.prices", without_keys()))
        nursery.start_soon(self._catalog.run)

    async def learn(self, endpoint: Endpoint) -> bool:
        """Ask if that is due. True if it waited, which it does unless the server is slow or a hosted model is known."""
        key = _key(endpoint)
        known = _is_hosted(endpoint) and self._known.record(key).answered_at
        if (asked := self._begin(endpoint)) is not None and not known and key not in self._slow:
            await asked.wait()
            return True
        return False

    async def learn_new(self, endpoints: Iterable[Endpoint]) -> None:
        """For a listing, which gives a moment to models that were never asked about, and none to the others."""
        asked = [self._begin(each) for each in endpoints if _key(each) not in self._known]
        with trio.move_on_after(_LISTING_SECONDS):
            for event in asked:
                if event is not None:
                    await event.wait()

    async def learn_loaded_window(self, endpoint: Endpoint) -> bool:
        """Before a request, which would wait for Ollama to load the model anyway. True if it asked."""
        key = _key(endpoint)
        if endpoint.info.api != OLLAMA or endpoint.asked_window or time.monotonic() < self._next_load.get(key, 0):
            return False
        try:
            await discovery.load_in_ollama(endpoint, self._fetch)
        except PieError:  # The request will hit the same error, and report it.
            return False
        await self._ask_server(endpoint)
        self._next_load[key] = time.monotonic() + _SERVED_FRESH_SECONDS
        return True

    @contextlib.contextmanager
    def observing(self, endpoint: Endpoint, reply: ReplyBuilder) -> Iterator[None]:
        """Learn from a request: whether the model writes think tags, and the window that an overflow states."""
        try:
            yield
        except PieError as error:
            window = stated_window(error.message) if error.details.get("overflow") else None
            if window and window < endpoint.info.context_window:  # Compacting for a larger one would never make room.
                self._known.narrow_window(_key(endpoint), window)
            raise
        finally:
            if reply.next_think_tags and endpoint.compat.think_tags not in ("never", "yes", reply.next_think_tags):
                self._known.update(_key(endpoint), think_tags=reply.next_think_tags)

    def _begin(self, endpoint: Endpoint) -> trio.Event | None:
        key = _key(endpoint)
        if key not in self._next_ask:
            self._next_ask[key] = self._known.record(key).answered_at + _HOSTED_FRESH_SECONDS
        if key not in self._asking and time.time() >= self._next_ask[key]:
            self._asking[key] = trio.Event()
            self._known.update(key)
            self._nursery.start_soon(self._ask, endpoint)
        return self._asking.get(key)

    async def _ask(self, endpoint: Endpoint) -> None:
        key = _key(endpoint)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._ask_catalog, endpoint)
            answered = await self._ask_server(endpoint)
        if answered and _is_hosted(endpoint):
            self._known.update(key, answered_at=time.time())
            self._next_ask[key] = time.time() + _HOSTED_FRESH_SECONDS
        elif answered or key in self._slow or _is_hosted(endpoint):  # One that is down refuses at once, at no cost.
            self._next_ask[key] = time.time() + _SERVED_FRESH_SECONDS
        self._asking.pop(key).set()

    async def _ask_server(self, endpoint: Endpoint) -> bool:
        key = _key(endpoint)
        earlier = self._known.record(key).server
        with trio.move_on_after(_SERVER_SECONDS):
            try:
                self._known.update(key, server=await discovery.describe(endpoint, self._fetch, earlier))
            except PieError as error:
                log.info("%s was not described: %s", endpoint.info.reference, error.message)
                # A server that has no such route has answered. Ollama answers so until the model is pulled.
                return error.details.get("status") in (400, 404, 405, 501) and endpoint.preset != "ollama"
            except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError):
                log.info("%s was described in a shape that is not known.", endpoint.info.reference)
            self._slow.discard(key)
            return True
        self._slow.add(key)
        return False

    async def _ask_catalog(self, endpoint: Endpoint) -> None:
        key, info = _key(endpoint), endpoint.info
        url = (PRESETS[endpoint.preset].base_url if _is_hosted(endpoint) else info.base_url) or ""
        is_fresh = time.time() < self._known.record(key).looked_up_at + _HOSTED_FRESH_SECONDS
        if is_fresh or not url.startswith("https://"):  # The catalog knows providers by their addresses.
            return
        try:
            async with self._catalog.use(idle_seconds=0) as child:  # It stays only for look-ups that are waiting.
                with trio.fail_after(_CATALOG_SECONDS):
                    found = await child.run(Lookup(base_url=url, id=info.id))
            self._known.update(key, catalog=ModelFacts.model_validate_json(found), looked_up_at=time.time())
        except (ChildFailedError, OSError, trio.TooSlowError) as error:
            log.warning("The price of %s could not be looked up: %r", info.reference, error)
