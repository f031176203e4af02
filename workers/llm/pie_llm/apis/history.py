"""A stored conversation as one that this model's server will accept, whichever models and programs wrote it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeVar

from pie_contracts.agent.messages import (
    AssistantMessage,
    Content,
    Image,
    Message,
    ReplyBlock,
    Stored,
    Text,
    Thinking,
    ToolCall,
    ToolResultMessage,
    UserMessage,
)
from pie_contracts.bus.codec import parse_json
from pie_contracts.workers.llm import Complete
from pie_llm.endpoint import Endpoint

_ANY_PROVIDERS_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_MISTRALS_ID = re.compile(r"[A-Za-z0-9]{9}")
_UNANSWERED = "This call has no result. It may not have run."
_TEXT_ONLY = "(An image was left out, because this model takes only text.)"
_HEADROOM_TOKENS = 4096

S = TypeVar("S", bound=Stored)
J = TypeVar("J")


@dataclass
class Round:
    """A reply, and one result for each of its calls, in their order. Only the model's own signatures are left in it."""

    blocks: list[ReplyBlock]
    results: list[ToolResultMessage] = field(default_factory=list)

    def pictures(self) -> list[Content]:
        """Those of its results, labelled, for a server that takes only text in a result."""
        return [block for result in self.results for block in pictures_of(result)]


Step = Round | list[Content]
"""A round, or what the user said."""


def steps(messages: list[Message], endpoint: Endpoint, used: set[str] | None = None) -> Iterator[Step]:
    """To go on from earlier messages, pass the `used` that their call ids were added to."""
    used = set() if used is None else used
    for position, message in enumerate(messages):
        if isinstance(message, UserMessage):
            yield _visible(message.content, endpoint)
        elif isinstance(message, AssistantMessage) and message.whole:
            tool_round = _round(message, _results_after(position, messages), endpoint, used)
            if not all(isinstance(block, Thinking) for block in tool_round.blocks):
                yield tool_round


def reply_limit(request: Complete, endpoint: Endpoint) -> int:
    """Some servers refuse a limit that does not fit beside the prompt. It never shrinks to one that is of no use."""
    blocks = (block for message in request.messages for block in message.content)
    taken = (len(request.system) + sum(map(_characters, blocks))) // 4
    room = endpoint.info.context_window - taken - _HEADROOM_TOKENS
    return min(endpoint.max_tokens or endpoint.info.max_tokens, max(room, _HEADROOM_TOKENS))


def joined_text(content: list[Content]) -> str:
    return "\n".join(block.text for block in content if isinstance(block, Text))


def result_text(result: ToolResultMessage) -> str:
    return joined_text(result.content) or "(See the image.)"


def pictures_of(result: ToolResultMessage) -> list[Content]:
    shown = [block for block in result.content if isinstance(block, Image)]
    return [Text(text=f"From {result.tool_name}, call {result.tool_call_id}:"), *shown] if shown else []


def stored_signature(signature: object, kind: type[J]) -> J:
    """A signature that holds JSON of this kind. Any other gives an empty one."""
    try:
        value = parse_json(signature) if isinstance(signature, str) else None
    except ValueError:
        return kind()
    return value if isinstance(value, kind) else kind()


def data_url(image: Image) -> str:
    return f"data:{image.mime_type};base64,{image.data}"


def _characters(block: Content | ReplyBlock) -> int:
    if isinstance(block, ToolCall):
        return len(str(block.arguments))
    return len(block.text) if isinstance(block, Text) else 0


def _results_after(position: int, messages: list[Message]) -> list[ToolResultMessage]:
    results = []
    for later in range(position + 1, len(messages)):
        if isinstance(message := messages[later], AssistantMessage):
            break
        if isinstance(message, ToolResultMessage):
            results.append(message)
    return results


def _round(message: AssistantMessage, results: list[ToolResultMessage], endpoint: Endpoint, used: set[str]) -> Round:
    info = endpoint.info
    own = (message.provider, message.api, message.model) == (info.provider, info.api, info.id)
    own = own and message.timestamp > endpoint.thinking_after
    tool_round = Round([])
    for block in message.content:
        if isinstance(block, ToolCall):
            call_id = _usable_id(block.id, own, endpoint, used)
            fields = block.provider_fields if own else None
            tool_round.blocks.append(_with(block, id=call_id, provider_fields=fields))
            tool_round.results.append(_take_result(block, call_id, results, endpoint))
        elif isinstance(block, Thinking):
            if own and endpoint.compat.takes_thinking_back:
                tool_round.blocks.append(block)
        elif block.text.strip():
            tool_round.blocks.append(block if own else Text(text=block.text))
    return tool_round


def _with(original: S, **fields: object) -> S:
    """Nearly all of a history needs no change, and copying it would be much of the cost of a request."""
    return original if fields.items() <= vars(original).items() else original.model_copy(update=fields)


def _usable_id(stored: str, own: bool, endpoint: Endpoint, used: set[str]) -> str:
    """The same history always gives the same ids, or a provider's cache would miss."""
    call_id = stored.partition("|")[0]  # Pi joins the two ids of a Responses call so.
    form = _MISTRALS_ID if endpoint.compat.requires_mistral_tool_ids else _ANY_PROVIDERS_ID
    if not ((own and form is _ANY_PROVIDERS_ID) or form.fullmatch(call_id)):
        call_id = ""
    serial = len(used)
    while not call_id or call_id in used:
        call_id, serial = f"pie{serial:06}", serial + 1
    used.add(call_id)
    return call_id


def _take_result(call: ToolCall, call_id: str, results: list[ToolResultMessage], to: Endpoint) -> ToolResultMessage:
    for index, result in enumerate(results):
        if result.tool_call_id == call.id:
            del results[index]  # A reply from another program may repeat an id.
            return _with(result, tool_call_id=call_id, content=_visible(result.content, to))
    return ToolResultMessage(tool_call_id=call_id, tool_name=call.name, content=[Text(text=_UNANSWERED)], is_error=True)


def _visible(content: list[Content], endpoint: Endpoint) -> list[Content]:
    """Never empty and with no blank text, either of which some servers refuse."""
    visible = [block for block in content if not isinstance(block, Text) or block.text.strip()]
    if "image" not in endpoint.info.input:
        visible = [block if isinstance(block, Text) else Text(text=_TEXT_ONLY) for block in visible]
    return visible or [Text(text="(no text)")]
