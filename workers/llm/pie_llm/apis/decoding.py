"""What the APIs' decoders share. No I/O."""

from typing import Annotated, Protocol, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pie_contracts.agent.messages import AssistantMessage
from pie_contracts.errors import explain
from pie_llm.errors import model_error, stream_error

Tokens = Annotated[int, Field(gt=-(2**53), lt=2**53)]
"""A count that can be summed, priced and stored."""


class Decoder(Protocol):
    """Give it each event of the stream, then ask for the message."""

    done: bool
    """The server has said that nothing more will come."""

    @property
    def whole(self) -> bool:
        """The reply has ended, so a connection that breaks now has lost nothing that matters."""

    def feed(self, data: str, event: str = "message") -> None: ...

    def finish(self) -> AssistantMessage: ...


class EventModel(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)


S = TypeVar("S", bound=EventModel)


def read_event(shape: type[S], data: str, event: str) -> S:
    if event == "error":
        raise stream_error(data)
    try:
        read: S = shape.__pydantic_validator__.validate_json(data)
    except ValidationError as error:
        raise model_error(f"The stream has an event that cannot be read: {explain(error)}", retryable=True) from None
    return read
