"""llama.cpp under the worker: one model at a time, started on first use and again if it has died."""

import math
import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path

import trio

from pie_contracts import ErrorCode, JsonObject, PieError
from pie_contracts.agent.messages import AssistantMessage, Text, TokenUsage, UserMessage, text_of
from pie_contracts.workers.llm import Complete
from pie_host_models.servers import Server
from pie_host_process.child import ChildFailedError
from pie_host_process.extras import require_extra
from pie_host_process.jobs import JobProcess
from pie_host_project.secrets.keys import without_keys
from pie_host_storage.atomic import private_folder, writing
from pie_llm.abilities.compat import Compat
from pie_llm.apis.constraint import Constraint
from pie_llm.compact_mode.asking import CompactConstraint, LowConfidenceError
from pie_llm.endpoint import COMPLETIONS, Endpoint
from pie_llm.errors import model_error
from pie_llm.local.grammar import ONE_LINE, grammar_of
from pie_llm.local.llama_process import LoadModel
from pie_llm.local.models import LocalModel
from pie_llm.local.prefix_cache import PrefixCache
from pie_llm.reply.builder import ReplyBuilder
from pie_llm.transport.client import Transport

_MIN_LOG_PROBABILITY = math.log(0.18)  # Right translations had no token under 0.4, and wrong ones had one under 0.13.
_SMALL_WINDOW = 4096
_LOAD_SECONDS = 600
_IDLE_SECONDS = 1200  # A CPU can take many minutes over a long prompt.
_FRESH_CONNECTIONS = {"connection": "close"}  # They cost nothing on loopback, and a kept one may be closed under us.
_NO_THINKING: JsonObject = {"chat_template_kwargs": {"enable_thinking": False}}


class LlamaServer:
    """The embedded llama.cpp server: its process, the model that it has loaded, and its cached prompts."""

    def __init__(self, transport: Transport, cache_folder: Path, announce: Callable[[str], None]) -> None:
        self._transport = transport
        self._cache_folder = cache_folder
        self._announce = announce
        self._turn = trio.Lock()
        self._child: JobProcess | None = None
        self._loaded: tuple[LocalModel, Endpoint, list[PrefixCache]] | None = None

    async def complete(
        self, model: LocalModel, request: Complete, reply: ReplyBuilder, constraint: Constraint | None
    ) -> AssistantMessage:
        """One caller at a time, so that a model is never unloaded in the middle of a reply."""
        async with self._turn:
            if not (self._child and self._child.alive and self._loaded and self._loaded[0] == model):
                await self.stop()
                endpoint = await self._load(model)
                slots = (partial(self._slot, endpoint, number) for number in range(_slots_of(model)))
                self._loaded = model, endpoint, [PrefixCache(self._cache_folder, model, slot) for slot in slots]
            _, endpoint, caches = self._loaded
            compact = constraint if isinstance(constraint, CompactConstraint) else None
            slot = len(caches) - 1 if compact and not compact.schema else 0
            if compact and compact.fixed_messages is not None:
                prefix = Complete(system=request.system, messages=request.messages[: compact.fixed_messages])
                await caches[slot].load(prefix, partial(self._read, endpoint, prefix, slot))
            else:  # With no constraint there is no way to name a slot, so it may take either.
                for cache in caches[: 1 if constraint else None]:
                    cache.forget()
            if compact and not compact.schema:
                return await self._line(endpoint, request, reply, compact, slot)
            return await self._transport.complete(endpoint, request, reply, _for_llama(constraint, slot))

    async def _line(
        self, endpoint: Endpoint, request: Complete, reply: ReplyBuilder, compact: CompactConstraint, slot: int
    ) -> AssistantMessage:
        """One line, not streamed, with each token's probability. A word that the model does not know has a low one."""
        server, turns = endpoint.server, [{"role": each.role, "content": text_of(each)} for each in request.messages]
        body = _NO_THINKING | {
            "messages": [{"role": "system", "content": request.system}, *turns],
            "max_tokens": compact.max_tokens,
            "temperature": 0,
            "grammar": ONE_LINE,
            "id_slot": slot,
            "logprobs": True,
            "top_logprobs": 1,
        }
        answer = await self._transport.fetch(server, server.url("/chat/completions"), COMPLETIONS, body)
        [choice], timings = answer["choices"], answer["timings"]
        if any(each["logprob"] < _MIN_LOG_PROBABILITY for each in choice["logprobs"]["content"]):
            raise LowConfidenceError
        reply.usage = TokenUsage(
            input=timings["prompt_n"], cache_read=timings["cache_n"], output=timings["predicted_n"]
        )
        reply.write("text", choice["message"]["content"])
        return reply.finish()

    async def _slot(self, endpoint: Endpoint, number: int, action: str, name: str) -> None:
        url = endpoint.server.root_url(f"/slots/{number}", f"action={action}")
        await self._transport.fetch(endpoint.server, url, COMPLETIONS, {"filename": name})

    async def _read(self, endpoint: Endpoint, prefix: Complete, slot: int) -> None:
        if not slot:
            self._announce(f"{endpoint.info.reference} is reading its instructions. That takes a minute or two, once.")
        request = prefix.model_copy(update={"messages": [*prefix.messages, UserMessage(content=[Text(text="Hi")])]})
        shortest = Constraint(8, extra_body={"grammar": 'root ::= "ok"', "id_slot": slot} | _NO_THINKING)
        await self._transport.complete(endpoint, request, ReplyBuilder(endpoint.info), shortest)

    async def stop(self) -> None:
        child, self._child, self._loaded = self._child, None, None
        if child:
            await child.stop()

    async def _load(self, model: LocalModel) -> Endpoint:
        info = model.info
        if info.download:
            advice = f"Run `piehost model download {info.reference}`."
            raise PieError(ErrorCode.MODEL_NOT_DOWNLOADED, f"{info.reference} has not been downloaded. {advice}")
        require_extra(ErrorCode.MODEL_ERROR, "local", "xllamacpp")
        with writing(self._cache_folder):
            private_folder(self._cache_folder)
        load = LoadModel(
            path=str(model.path),
            context_window=model.context_window,
            slots=_slots_of(model),
            key=secrets.token_urlsafe(),
            template=model.template,
            cache_folder=str(self._cache_folder),
        )
        child = self._child = await JobProcess.start_module("pie_llm.local.llama_process", without_keys())
        try:
            with trio.move_on_after(_LOAD_SECONDS):
                server = Server(f"{await child.run(load)}/v1", load.key, _FRESH_CONNECTIONS, idle_seconds=_IDLE_SECONDS)
                return Endpoint(info, server, Compat(max_tokens_field="max_tokens"), info.max_tokens)
            raise ChildFailedError(f"it was still loading after {_LOAD_SECONDS} seconds")
        except ChildFailedError as error:
            errors = (line.partition(" E ")[2] for line in child.log_lines())  # After a time and the level.
            cause = next(filter(None, errors), str(error)).rstrip(".")
            advice = (
                "Delete it and download it again." if model.sources else "Check that it is a whole GGUF chat model."
            )
            await self.stop()
            raise model_error(f"llama.cpp cannot load {model.path}: {cause}. {advice}") from None
        except trio.Cancelled:
            await self.stop()
            raise


def _slots_of(model: LocalModel) -> int:
    """A translation has a slot of its own where that is cheap, so that it does not push the conversation out."""
    return 2 if model.compact and model.context_window <= _SMALL_WINDOW else 1


def _for_llama(constraint: Constraint | None, slot: int) -> Constraint | None:
    if isinstance(constraint, CompactConstraint) and constraint.schema:
        grammar = grammar_of(constraint.schema)
        return Constraint(constraint.max_tokens, None, _NO_THINKING | {"grammar": grammar, "id_slot": slot})
    return constraint and Constraint(constraint.max_tokens, constraint.schema, _NO_THINKING | {"id_slot": slot})
