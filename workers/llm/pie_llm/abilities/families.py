"""What a provider and a model's id imply, where no server or catalog tells it. A wrong row costs one refused request.

The facts are from the providers' SDKs, pydantic-ai 2.85's profiles and Pi 1.11's model tables.
"""

import re

from pie_llm.abilities.facts import ModelFacts, layered, level_map
from pie_llm.endpoint import MESSAGES

_ANY = ""
_USUAL = ("low", "medium", "high")
_ALL = (*_USUAL, "xhigh", "max")
_CLAUDE = r"claude-[a-z]+-"
_MINOR = r"[-.][{}](?!\d)"  # Not the start of a date.
_FROM_5 = r"[5-9](?!\d)"


def _thinks(*levels: str, off: str | None = None, **compat: object) -> ModelFacts:
    return ModelFacts(reasoning=True, thinking_level_map=level_map(*levels, off=off), compat=compat)


def _quirks(**compat: object) -> ModelFacts:
    return ModelFacts(compat=compat)


_CLAUDE_FROM_4_6 = rf"{_CLAUDE}(4{_MINOR.format('6-9')}|{_FROM_5})"
_CLAUDE_FROM_4_7 = rf"{_CLAUDE}(4{_MINOR.format('7-9')}|{_FROM_5})"
_CLAUDE_FROM_5_1 = rf"{_CLAUDE}(5{_MINOR.format('1-9')}|[6-9](?!\d))"
_CLAUDE_UNFORCED = rf"(?!claude-haiku){_CLAUDE_FROM_5_1}"

# A preset's name or an API's, a pattern that is searched for in the id, and what follows. Later rows win.
_ROWS: tuple[tuple[str, str, ModelFacts], ...] = (
    (_ANY, r"r1\b|qwq|qwen-?3|think|reason|glm|minimax|nemotron|exaone|magistral", _quirks(think_tags="likely")),
    *((name, _ANY, _quirks(think_tags="never")) for name in ("openai", "anthropic", "gemini", "deepseek", "xai")),
    ("openai", r"^(o\d|gpt-[5-9]|gpt-daybreak)", _thinks(*_USUAL)),
    ("openai", r"^gpt-(5\.[1-9]|[6-9])", _thinks(*_USUAL, off="none")),
    ("openai", r"^gpt-5\.[2-5]", _thinks(*_USUAL, "xhigh", off="none")),
    ("openai", r"^gpt-(5\.[6-9]|[6-9])", _thinks(*_ALL, off="none")),
    ("openai", r"^gpt-.*(astra|cyber|codex)|^gpt-6\.\d-sol", ModelFacts(thinking_level_map={"off": None})),
    ("openai", r"^gpt-5.*-pro", ModelFacts(thinking_level_map={"off": None, "low": None})),
    ("openai", r"chat-latest", ModelFacts(reasoning=True, compat={"supports_reasoning_effort": False})),
    ("openai", r"^(gpt-3\.5|o[13]-mini)", ModelFacts(pictures=False)),
    ("anthropic", rf"{_CLAUDE}[4-9]", ModelFacts(reasoning=True)),
    (MESSAGES, _CLAUDE_FROM_4_6, _quirks(force_adaptive_thinking=True)),
    ("anthropic", rf"{_CLAUDE}{_FROM_5}", _thinks(*_ALL, off="disabled")),
    ("anthropic", rf"claude-(fable|mythos)|{_CLAUDE_UNFORCED}", ModelFacts(thinking_level_map={"off": None})),
    ("anthropic", _CLAUDE_FROM_5_1, _quirks(binds_thinking=True)),
    (_ANY, _CLAUDE_FROM_4_7, _quirks(supports_temperature=False)),
    (_ANY, _CLAUDE_UNFORCED, _quirks(supports_tool_choice=False)),
    (MESSAGES, _ANY, _quirks(forces_while_thinking=False)),
    ("gemini", _ANY, _quirks(basic_schemas=True)),
    ("gemini", r"gemini-(?!1|2\.0)", _thinks(*_USUAL, requires_thought_signatures=True)),
    ("gemini", r"gemini-2\.5-flash", _thinks(*_USUAL, off="none")),
    ("openrouter", _ANY, _quirks(session_header="x-session-id")),
    ("openrouter", r"^~?anthropic/", _quirks(cache_control_format="anthropic", forces_while_thinking=False)),
    ("openrouter", r"^~?google/", _quirks(basic_schemas=True)),
    ("deepseek", _ANY, _quirks(forces_while_thinking=False, supports_json_schema=False)),
    ("deepseek", r"flash|v[4-9]", ModelFacts(reasoning=True, thinking_level_map={"minimal": None, "medium": "high"})),
    ("deepseek", r"reasoner", _quirks(supports_tool_choice=False)),
    ("deepseek", r"v4-pro|chat|reasoner", ModelFacts(pictures=False)),
    ("groq", _ANY, _quirks(max_pictures=3, min_picture_side=32)),
    ("groq", r"gpt-oss", layered(_thinks(*_USUAL), ModelFacts(pictures=False))),
    ("groq", r"qwen3\.[89]", _thinks(*_USUAL, off="none")),
    ("mistral", _ANY, _quirks(max_pictures=8, session_header="x-affinity", takes_cache_key=True)),
    ("mistral", r"^mistral-(small|medium)-(latest|2[6-9])", _thinks("high", off="none")),
    ("mistral", r"^mistral-large-(latest|[4-9]$)", _thinks(*_USUAL)),
    (
        "xai",
        _ANY,
        _quirks(min_picture_side=32, supports_store=True, supports_strict_mode=True, session_header="x-grok-conv-id"),
    ),
    ("xai", r"^grok-(4\.[5-9]|[5-9])", _thinks(*_USUAL, supports_reasoning_effort=True)),
    ("xai", r"^grok-4\.3", _thinks(*_USUAL, off="none", supports_reasoning_effort=True)),
    ("ollama", _ANY, ModelFacts(context_window=4096)),
    (
        "ollama",
        r"gpt-oss",
        ModelFacts(thinking_level_map=level_map(*_USUAL), compat={"supports_thinking_levels": True}),
    ),
)

# Not the active share of a mixture, as in 30b-a3b, nor a window, as in 7b-1m.
_SIZE = re.compile(r"(?<![a-z0-9.])(?:(\d+(?:\.\d+)?)b|(\d{2,3})m)(?![a-z0-9])")


def implied(preset: str, api: str, model_id: str) -> ModelFacts:
    name = model_id.lower()
    rows = (facts for where, pattern, facts in _ROWS if where in (_ANY, preset, api) and re.search(pattern, name))
    sizes = [float(billions) * 1e9 if billions else int(millions) * 1e6 for billions, millions in _SIZE.findall(name)]
    return layered(*rows, ModelFacts(parameters=int(min(max(sizes), 1e15)) if sizes else None))
