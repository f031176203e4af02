"""Well-known providers. Their model ids go stale, so those are asked of the server."""

from urllib.parse import urlsplit

from pie_contracts import JsonObject
from pie_contracts.workers.llm import Preset
from pie_llm.endpoint import COMPLETIONS, MESSAGES, RESPONSES

_PLAIN = {"supportsStore": False, "supportsDeveloperRole": False, "supportsStrictMode": False}
_OLDER = _PLAIN | {"maxTokensField": "max_tokens"}
_DEEPSEEK = _OLDER | {"thinkingFormat": "deepseek", "requiresReasoningContentOnAssistantMessages": True}
_MISTRAL = _OLDER | {
    "supportsUsageInStreaming": False,  # It refuses any field that it does not know.
    "requiresAssistantAfterToolResult": True,
    "requiresMistralToolIds": True,
}


def _hosted(name: str, title: str, base_url: str, compat: JsonObject | None = None, api: str | None = None) -> Preset:
    return Preset(name=name, title=title, base_url=base_url, needs_key=True, compat=compat, api=api)


PRESETS = {
    preset.name: preset
    for preset in (
        _hosted("openai", "OpenAI", "https://api.openai.com/v1", api=RESPONSES),
        _hosted("anthropic", "Anthropic", "https://api.anthropic.com/v1", api=MESSAGES),
        _hosted("gemini", "Google Gemini", "https://generativelanguage.googleapis.com/v1beta/openai", _PLAIN),
        _hosted("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", _PLAIN | {"thinkingFormat": "openrouter"}),
        _hosted("deepseek", "DeepSeek", "https://api.deepseek.com", _DEEPSEEK),
        _hosted("groq", "Groq", "https://api.groq.com/openai/v1", _PLAIN),
        _hosted("mistral", "Mistral", "https://api.mistral.ai/v1", _MISTRAL),
        _hosted("xai", "xAI", "https://api.x.ai/v1", _PLAIN | {"supportsReasoningEffort": False}, RESPONSES),
        Preset(name="ollama", title="Ollama", base_url="http://127.0.0.1:11434/v1", compat=_OLDER),
        Preset(name="llama-server", title="llama.cpp's server", base_url="http://127.0.0.1:8080/v1", compat=_OLDER),
        Preset(name="custom", title="Any OpenAI-compatible server"),
    )
}


def new_profile(preset: Preset, base_url: str) -> JsonObject:
    """It names its preset instead of copying from it, so that it gains what later releases know."""
    named = {} if preset.name == "custom" else {"preset": preset.name}
    return {**named, "api": preset.api or COMPLETIONS, "baseUrl": base_url, "models": []}


def preset_at(base_url: str) -> Preset | None:
    """A hosted provider is known by its host, and a server on this machine by its whole address."""
    address = base_url.rstrip("/").replace("//localhost:", "//127.0.0.1:")
    host = urlsplit(address).hostname
    for preset in PRESETS.values():
        if preset.base_url == address or (preset.needs_key and urlsplit(preset.base_url).hostname == host):
            return preset
    return None
