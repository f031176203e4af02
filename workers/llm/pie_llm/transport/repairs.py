"""What to change when a provider refuses a request, so that no session is stuck on its history or on a parameter.

No status or code says what was wrong, so the text has to be read. A repair is only a proposal: the transport skips one
that would not change the request, and keeps it once a request has succeeded with it. No I/O.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pie_contracts import JsonObject, PieError
from pie_contracts.workers.llm import Complete, ModelFault
from pie_llm.endpoint import COMPLETIONS, OLLAMA, RESPONSES, Endpoint

_MAX_SESSIONS = 1024
_NEEDED_FIELDS = ("model", "messages", "input", "instructions", "system", "tools", "stream", "max_tokens", "options")
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "max_output_tokens")

_UNWANTED = (
    r"unsupported|not supported|not support|unknown|unrecogni[sz]ed|unexpected|extra.(inputs|forbidden)"
    r"|not (permitted|allowed|enabled|available)|deprecated|only|invalid"
)
_STALE_THINKING = r"signature|encrypted.content|redacted_thinking|thinking.{0,40}block|reasoning.details|item.*\brs_"
_TOO_MANY_PICTURES = r"too many images|too much media|at most [1-9]\d* image|number of images|supports one image"
_NO_PICTURES = (
    r"(not|n't) (\w+ )?(support|accept)\w* (\w+ )?(image|vision|multi.?modal)|support image input|at most 0 image"
    r"|(image|vision|multi.?modal)\w*( inputs?| content)? (is|are) (not|only) (supported|enabled)"
    r"|unknown variant .image|content.? must be a string|not a (multi.?modal|vision)|missing data required for image"
)

# What a refusal says, and the quirks that it shows.
_QUIRKS: tuple[tuple[str, JsonObject], ...] = (
    (r"tool.choice|forc\w+ tool", {"supports_tool_choice": False}),
    (r"block_binding|anthropic-beta", {"binds_thinking": False}),
    (r"missing a .?thought.signature", {"requires_thought_signatures": True}),
    (
        r"reasoning_content.*(passed back|missing)|missing.*reasoning_content",
        {"requires_reasoning_content_on_assistant_messages": True},
    ),
    (r"reasoning.summar", {"supports_reasoning_summary": False}),
    (r"adaptive thinking is not supported", {"force_adaptive_thinking": False}),
    (r"thinking.type.enabled.{0,3} is not supported", {"force_adaptive_thinking": True}),
    (
        r"response.format|json.schema|output_config.format|text\.format|structured output|invalid format",
        {"supports_json_schema": False},
    ),
    (r"schema|grammar|function.declarations|\.parameters", {"basic_schemas": True}),
    (r"use .max_completion_tokens", {"max_tokens_field": "max_completion_tokens"}),
    (r"\bdeveloper\b|unexpected message role", {"supports_developer_role": False}),
    (r"\bstrict\b", {"supports_strict_mode": False}),
    (r"cache_control", {"cache_control_format": None}),
    (r"role .user. after role .tool", {"requires_assistant_after_tool_result": True}),
    (r"must alternate", {"requires_alternating_roles": True, "requires_assistant_after_tool_result": True}),
    (r"tool call id.*length of 9", {"requires_mistral_tool_ids": True}),
)


@dataclass(frozen=True)
class Encoded:
    """A request as it is sent."""

    body: JsonObject
    pictures: int


@dataclass(frozen=True)
class Repair:
    """A changed endpoint to send a refused request with."""

    endpoint: Endpoint
    guess: bool = False
    """The refusal did not ask for it. If it does not help, that refusal is still the one to report."""


def repairs_for(error: PieError, endpoint: Endpoint, request: Complete, sent: Encoded) -> Iterator[Repair]:
    """The likeliest first."""
    fault, text = ModelFault.model_validate(error.details), error.message[:2000].lower()
    if fault.status == 413 and sent.pictures > 1:
        yield Repair(_with_quirks(endpoint, max_pictures=sent.pictures // 2), guess=True)
    if fault.overflow or fault.status in (401, 402, 403, 408, 429):
        return
    newest = max((message.timestamp for message in request.messages), default=0)
    no_thinking, no_pictures = replace(endpoint, thinking_after=newest), replace(endpoint, pictures_after=newest)

    if endpoint.info.api == COMPLETIONS and re.search(r"v1/responses|responses api", text):
        yield Repair(_with_info(endpoint, api=RESPONSES))
    if re.search(_STALE_THINKING, text):
        yield Repair(no_thinking)
    if sent.pictures:
        if re.search(_TOO_MANY_PICTURES, text):
            yield Repair(_with_quirks(endpoint, max_pictures=_number_below(sent.pictures, text) or sent.pictures // 2))
        elif re.search(_NO_PICTURES, text):
            yield Repair(_with_info(endpoint, input=["text"]))
        elif "image" in text:
            yield Repair(no_pictures)
    yield from (Repair(_with_quirks(endpoint, **quirks)) for pattern, quirks in _QUIRKS if re.search(pattern, text))
    yield from map(Repair, _parameter_repairs(text, endpoint, request, sent.body))

    if endpoint.info.api in (RESPONSES, OLLAMA) and fault.status in (404, 405, 501):
        yield Repair(_with_info(endpoint, api=COMPLETIONS), guess=True)
    if fault.status in (400, 422):
        plain = _with_quirks(endpoint, supports_tool_choice=False), _with_quirks(endpoint, supports_json_schema=False)
        yield from (Repair(each, guess=True) for each in (*plain, no_thinking, no_pictures))


def _parameter_repairs(text: str, endpoint: Endpoint, request: Complete, body: JsonObject) -> Iterator[Endpoint]:
    unwanted, levels = re.search(_UNWANTED, text), endpoint.info.thinking_levels
    for name in _LIMIT_FIELDS:
        if name in body and name in text:
            if (limit := _number_below(body[name], text)) >= 256:
                yield replace(endpoint, max_tokens=limit)
            elif unwanted and name == "max_completion_tokens":
                yield _with_quirks(endpoint, max_tokens_field="max_tokens")
    level, effort = endpoint.level(request.thinking_level), endpoint.effort(request.thinking_level)
    if len(levels) > 1 and (re.search(r"mandatory|cannot be disabled", text) or _quotes(text, effort)):
        yield _with_info(endpoint, thinking_levels=[each for each in levels if each != level])
    if unwanted or "must be" in text:
        if re.search(r"\breasoning(_content)?\b", text) and "messages" in text:
            yield _with_quirks(endpoint, takes_thinking_back=False)
        if "does not support thinking" in text:
            yield _with_info(endpoint, reasoning=False, thinking_levels=["off"])
        for name in body:
            if name not in _NEEDED_FIELDS and re.search(rf"\b{name.replace('_', '.?')}\b", text):
                yield _with_quirks(endpoint, omitted_fields=endpoint.compat.omitted_fields | {name})


def _quotes(text: str, word: str | None) -> bool:
    return bool(word and re.search(rf"[`'\".]{re.escape(word.lower())}[`'\"]", text))


def _number_below(bound: int, text: str) -> int:
    """A limit that a refusal states, or 0. Not a status or an index."""
    numbers = map(int, re.findall(r"(?<!http )(?<![\w.\[-])\d{1,9}(?![\w-])", text))
    return max((number for number in numbers if number < bound), default=0)


def _with_quirks(endpoint: Endpoint, **quirks: object) -> Endpoint:
    return replace(endpoint, compat=endpoint.compat.model_copy(update=quirks))


def _with_info(endpoint: Endpoint, **fields: object) -> Endpoint:
    return replace(endpoint, info=endpoint.info.model_copy(update=fields))


class RepairMemory:
    """The repairs that worked. A model's last until its settings change. Those to a history hold for one session."""

    def __init__(self) -> None:
        self._models: dict[str, tuple[Endpoint, Endpoint]] = {}
        self._sessions: dict[tuple[str, str | None], tuple[int, int]] = {}

    def recall(self, given: Endpoint, session: str | None) -> Endpoint:
        reference, endpoint = given.info.reference, given
        if kept := self._models.get(reference):
            # What its replies have shown since is no change of its settings.
            original, repaired = (_with_quirks(each, think_tags=given.compat.think_tags) for each in kept)
            endpoint = repaired if original == given else given
        if times := self._sessions.get((reference, session)):
            return replace(endpoint, thinking_after=times[0], pictures_after=times[1])
        return endpoint

    def keep(self, given: Endpoint, session: str | None, repaired: Endpoint) -> None:
        reference = given.info.reference
        self._models[reference] = given, replace(repaired, thinking_after=-1, pictures_after=-1)
        if session:
            self._sessions[reference, session] = repaired.thinking_after, repaired.pictures_after
            if len(self._sessions) > _MAX_SESSIONS:
                del self._sessions[next(iter(self._sessions))]
