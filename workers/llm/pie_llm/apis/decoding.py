"""What the APIs' decoders share. No I/O."""

from abc import ABC, abstractmethod
from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pie_contracts.agent.messages import AssistantMessage, TokenUsage
from pie_contracts.errors import explain
from pie_llm.errors import model_error, stream_error
from pie_llm.reply.builder import ReplyBuilder

Tokens = Annotated[int, Field(gt=-(2**53), lt=2**53)]
"""A count that can be summed, priced and stored."""


class Decoder(ABC):
    """Reads one reply's stream into a `ReplyBuilder`. Feed it each event, then call `finish`."""

    def __init__(self, reply: ReplyBuilder) -> None:
        self.done = False
        """The server has said that nothing more will come."""
        self._reply = reply

    @property
    def whole(self) -> bool:
        """The reply has ended, so a connection that breaks now has lost nothing that matters."""
        return self.done

    @abstractmethod
    def feed(self, data: str, event: str = "message") -> None: ...

    def finish(self) -> AssistantMessage:
        if not self.whole:
            raise model_error("The stream ended before the reply did.", retryable=True)
        return self._reply.finish(cut_off=self._check_ending())

    @abstractmethod
    def _check_ending(self) -> bool:
        """Raise if the reply ended in failure. Return whether the token limit cut it off."""


class EventModel(BaseModel):
    """The base of the models of a provider's events. They have only the fields that we read."""

    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


class CacheCounts(EventModel):
    """In OpenAI's two APIs: how many of the prompt's tokens were read from the cache, and written to it."""

    cached_tokens: Tokens | None = None
    cache_write_tokens: Tokens | None = None


def openai_usage(
    prompt: int | None, output: int | None, cache: CacheCounts | None, hits: int | None = None
) -> TokenUsage:
    """OpenAI's `prompt` includes the cached tokens, and our `input` does not. `hits` is DeepSeek's count of them."""
    read, written = (cache and cache.cached_tokens) or hits or 0, (cache and cache.cache_write_tokens) or 0
    fresh = max((prompt or 0) - read - written, 0)
    return TokenUsage(input=fresh, output=output or 0, cache_read=read, cache_write=written)


S = TypeVar("S", bound=EventModel)


def read_event(shape: type[S], data: str, event: str) -> S:
    if event == "error":
        raise stream_error(data)
    try:
        read: S = shape.__pydantic_validator__.validate_json(data)
    except ValidationError as error:
        raise model_error(f"The stream has an event that cannot be read: {explain(error)}", retryable=True) from None
    return read
