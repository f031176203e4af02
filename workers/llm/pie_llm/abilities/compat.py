"""The quirks of a server or a model, one field for each."""

from typing import Literal

from pie_contracts import JsonObject, Model

MAX_PICTURES = 16

ThinkingFormat = Literal[
    "openai", "openrouter", "deepseek", "together", "zai", "qwen", "chat-template", "qwen-chat-template"
]
ThinkTags = Literal["never", "no", "unknown", "likely", "yes"]
"""Whether a model's text may begin as thinking, which only a `</think>` further on would show.

Its replies move it among the last four. `never` is for a provider that always sets thinking apart.
"""


class CompatEntry(Model):
    """The quirks that models.json can name. The names and defaults are Pi's."""

    max_tokens_field: Literal["max_completion_tokens", "max_tokens"] = "max_completion_tokens"
    supports_usage_in_streaming: bool = True
    supports_developer_role: bool = True
    supports_store: bool = True
    supports_strict_mode: bool = True
    supports_tool_choice: bool = True
    supports_reasoning_effort: bool = True
    thinking_format: ThinkingFormat = "openai"
    chat_template_kwargs: JsonObject | None = None
    requires_tool_result_name: bool = False
    requires_assistant_after_tool_result: bool = False
    requires_thinking_as_text: bool = False
    requires_reasoning_content_on_assistant_messages: bool = False
    requires_mistral_tool_ids: bool = False
    cache_control_format: Literal["anthropic"] | None = None
    send_session_affinity_headers: bool = False
    responses_continuation: bool = False
    force_adaptive_thinking: bool | None = None


class Compat(CompatEntry):
    """Where a server or a model departs from its API. Those added here come from presets, or from a refusal."""

    supports_temperature: bool = True
    supports_json_schema: bool = True
    supports_reasoning_summary: bool = True
    supports_thinking_levels: bool = False
    """Ollama's `think` takes a level for this model, and not only a switch."""
    forces_while_thinking: bool = True
    takes_thinking_back: bool = True
    binds_thinking: bool = False
    """A signature covers all that came before it, and the server can be asked to drop those that no longer hold."""
    requires_thought_signatures: bool = False
    """Gemini refuses a call without one, which another model's call does not have."""
    requires_alternating_roles: bool = False
    basic_schemas: bool = False
    """A tool's schema may have only the keywords of OpenAPI's subset."""
    session_header: str | None = None
    """It keeps a session's requests on the machine that has their prefix cached."""
    takes_cache_key: bool = False
    """Chat Completions takes `prompt_cache_key`, as Responses always does."""
    max_pictures: int = MAX_PICTURES
    min_picture_side: int = 1
    think_tags: ThinkTags = "no"
    omitted_fields: frozenset[str] = frozenset()
    """Those of a request's body that the server has refused."""
