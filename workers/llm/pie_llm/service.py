"""The llm worker's capabilities."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pie_contracts.llm import ChooseModel, Complete, ModelInfo
from pie_contracts.messages import AssistantMessage
from pie_llm.catalog import Catalog
from pie_llm.deltas import reporting
from pie_llm.endpoint import Endpoint
from pie_llm.reply import Reply
from pie_llm.transport import Transport
from pie_sdk import Call, Context, tool
from pie_sdk.home import pie_home


class Service:
    _catalog: Catalog
    _transport: Transport

    @asynccontextmanager
    async def lifespan(self, context: Context) -> AsyncIterator[None]:
        self._catalog = Catalog(pie_home(), context.project)
        self._transport = Transport()
        try:
            yield
        finally:
            await self._transport.aclose()

    @tool(kind="rpc", read_only=True)
    async def model_get(self, args: ChooseModel) -> ModelInfo:
        """Describe one model, or the default one."""
        return self._catalog.choose(args.model).info

    @tool(kind="rpc", timeout=0)
    async def llm_complete(self, args: Complete, call: Call) -> AssistantMessage:
        """Ask a model for one reply, streamed as progress. It is never retried here."""
        model = self._catalog.choose(args.model)
        assert isinstance(model, Endpoint)
        reply = Reply(model.info, args.messages)
        async with reporting(reply, lambda deltas: call.progress(data=deltas)):
            return await self._transport.complete(model, args, reply)
