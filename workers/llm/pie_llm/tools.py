"""The llm worker's capabilities."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import trio

from pie_contracts import ErrorCode, JsonObject, PieError, Risk
from pie_contracts.agent.messages import AssistantMessage, text_of
from pie_contracts.bus.hooks import CheckAnswer
from pie_contracts.bus.wire import OWNER
from pie_contracts.workers.llm import (
    AddModel,
    ChooseModel,
    Complete,
    Configured,
    Connect,
    Disconnect,
    Discovered,
    GetModel,
    ModelConfig,
    ModelInfo,
    ModelList,
    ModelTest,
    NameModel,
)
from pie_host_models.hub import download
from pie_host_models.servers import Server
from pie_host_process.extras import require_extra
from pie_host_process.tasks import background
from pie_host_project.home import pie_home
from pie_llm.abilities import probe
from pie_llm.catalog import AnyModel, Catalog
from pie_llm.endpoint import Endpoint
from pie_llm.local.models import LocalModel
from pie_llm.recent_requests import RecentRequests
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.reply.deltas import reporting
from pie_sdk import Call, Context, tool

if TYPE_CHECKING:
    from pie_llm.abilities.learner import AbilityLearner
    from pie_llm.compact_mode.asking import Send
    from pie_llm.local.llama_server import LlamaServer
    from pie_llm.transport.client import Transport

_WARM_UP_DELAY_SECONDS = 0.1
_DOWNLOADER = "pie_llm.local.download_process"


class ModelTools:
    """The capabilities that list, add, download, test and call models."""

    _catalog: Catalog
    _nursery: trio.Nursery
    _loading: trio.Lock
    _loaded: "Transport | None" = None
    _llama: "LlamaServer | None" = None

    @asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        self._recent = RecentRequests()
        self._catalog = Catalog(pie_home(), context.project)
        self._loading = trio.Lock()
        self._announce = lambda message: context.publish("notice", {"message": message})
        try:
            async with background() as self._nursery:
                self._nursery.start_soon(self._warm_up)
                yield
        finally:
            if self._llama:
                await self._llama.stop()
            if self._loaded:
                await self._loaded.aclose()

    @tool(kind="rpc", read_only=True, summed=True)
    async def model_get(self, args: GetModel) -> ModelInfo:
        """Describe one model, or the default one."""
        if args.wait:
            return (await self._described(args.model, args.config)).info
        return self._catalog.choose(args.model, args.config).info

    @tool(kind="rpc", read_only=True, summed=True)
    async def model_list(self, args: Configured) -> ModelList:
        """List the models, what is wrong with any that cannot be used, and the presets for adding more."""
        await self._learner.learn_new(self._catalog.endpoints(args.config))
        return self._catalog.listing(args.config)

    @tool(kind="rpc", hook="check", read_only=True, summed=True)
    async def model_check(self) -> CheckAnswer:
        """Say what is wrong with models.json."""
        try:
            return CheckAnswer(problems=self._catalog.listing().problems)
        except PieError as error:
            return CheckAnswer(problems=[error.message])

    @tool(kind="rpc", risk=Risk.HIGH, read_only=True)  # It sends a key to an address of the caller's choosing.
    async def model_discover(self, args: Connect) -> Discovered:
        """Ask a provider which models it has. Nothing is stored."""
        return Discovered(ids=await (await self._transport()).model_ids(*self._catalog.file.server(args)))

    @tool(kind="rpc", risk=Risk.HIGH)
    async def model_add(self, args: AddModel) -> ModelList:
        """Add a model to models.json, with a profile for it if there is none."""
        await self._catalog.file.add(args)
        with suppress(PieError):  # The listing has the problem.
            await self._described(f"{args.profile or args.preset}/{args.id.strip()}")
        return self._catalog.listing()

    @tool(kind="rpc", risk=Risk.MEDIUM)
    async def model_set_default(self, args: NameModel) -> ModelInfo:
        """Choose the model for turns that name none."""
        info = self._catalog.choose(args.model).info
        await self._catalog.file.set_default(info.provider, info.id)
        return info

    @tool(kind="rpc", risk=Risk.MEDIUM, timeout=0)
    async def model_download(self, args: NameModel, call: Call) -> ModelInfo:
        """Download a local model, with progress. One that needs no download is left as it is."""
        model = self._catalog.choose(args.model)
        if isinstance(model, LocalModel) and model.sources and model.info.download:
            require_extra(ErrorCode.DOWNLOAD_FAILED, "local", "xllamacpp", "huggingface_hub", "gguf")
            for source in model.sources:
                with nullcontext() if source is model.sources[-1] else suppress(PieError):
                    await download(model.info.reference, source, model.path, _DOWNLOADER, call.progress)
        return model.info

    @tool(kind="rpc", timeout=600)
    async def model_test(self, args: ChooseModel, call: Call) -> ModelTest:
        """Make one real request, and see whether the model calls a tool when it is asked to."""
        model = await self._described(args.model, args.config, loaded=True)
        reference, began = model.info.reference, trio.current_time()
        message = await self._complete(model, probe.request(reference), ReplyBuilder(model.info), call)
        seconds = round(trio.current_time() - began, 2)
        return ModelTest(model=reference, seconds=seconds, calls_tools=probe.passed(message), text=text_of(message))

    @tool(kind="rpc", timeout=0, summed=True)
    async def llm_complete(self, args: Complete, call: Call) -> AssistantMessage:
        """Ask a model for one reply, streamed as progress. It is never retried here."""
        args = self._recent.whole(call.id, args)
        model = await self._described(args.model, args.config, loaded=True)
        reply = ReplyBuilder(model.info, args.messages)
        async with reporting(reply, lambda deltas: call.progress(data=deltas)):
            with self._learner.observing(model, reply) if isinstance(model, Endpoint) else nullcontext():
                message = await self._complete(model, args, reply, call)
        if args.choose or not message.tool_calls:
            self._recent.forget(args.session_id)
        return message

    @tool(kind="rpc", read_only=True, summed=True)
    async def llm_disconnect(self, args: Disconnect) -> None:
        """Close the WebSocket that is kept for a session's next request, if there is one."""
        if self._loaded:
            self._loaded.disconnect(args.session_id)

    @cached_property
    def _learner(self) -> "AbilityLearner":
        from pie_llm.abilities.learner import AbilityLearner

        async def fetch(server: Server, url: str, api: str, body: JsonObject | None) -> Any:
            return await (await self._transport()).fetch(server, url, api, body)

        return AbilityLearner(self._catalog.known, fetch, self._nursery)

    async def _described(
        self, reference: str | None, config: ModelConfig | None = None, *, loaded: bool = False
    ) -> AnyModel:
        """The model, once its server could describe it. `loaded` also has Ollama load it, to learn its window."""
        model = self._catalog.choose(reference, config)
        if isinstance(model, Endpoint) and await self._learner.learn(model):
            model = self._catalog.choose(reference, config)
        if loaded and isinstance(model, Endpoint) and await self._learner.learn_loaded_window(model):
            model = self._catalog.choose(reference, config)
        return model

    async def _warm_up(self) -> None:
        await trio.sleep(_WARM_UP_DELAY_SECONDS)  # A host that is starting waits for its first model_get.
        with suppress(PieError):  # The first request will hit the same error, and report it.
            await self._transport()

    async def _transport(self) -> "Transport":
        if not self._loaded:
            async with self._loading:
                self._loaded = self._loaded or await trio.to_thread.run_sync(_load_transport, self._nursery)
        return self._loaded

    async def _complete(self, model: AnyModel, request: Complete, reply: ReplyBuilder, call: Call) -> AssistantMessage:
        transport = await self._transport()
        local = model if isinstance(model, LocalModel) else None
        send = partial(transport.complete, model) if isinstance(model, Endpoint) else self._embedded(model, transport)
        if not (local if request.choose else model.info.compact):
            return await send(request, reply, None)

        from pie_llm.compact_mode.answering import answer
        from pie_llm.compact_mode.asking import ModelAsker
        from pie_llm.local.forced_choice import choose

        asker = ModelAsker(model.info, send, reply, tiny=bool(local and local.tiny))
        if request.choose:
            return await choose(request, asker)
        return await answer(request, asker, call.call, in_a_game=call.stamp.role != OWNER)

    def _embedded(self, model: LocalModel, transport: "Transport") -> "Send":
        from pie_llm.local.llama_server import LlamaServer

        self._llama = self._llama or LlamaServer(transport, pie_home() / "models/prefixes", self._announce)
        return partial(self._llama.complete, model)


def _load_transport(nursery: trio.Nursery) -> "Transport":
    """Importing httpx and reading the certificates take as long as the rest of this worker's start."""
    from pie_host_models.http_client import new_client
    from pie_llm.transport.client import Transport

    return Transport(new_client(), nursery)
