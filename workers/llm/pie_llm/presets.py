"""Providers with an OpenAI-compatible endpoint. Their model ids go stale, so those are asked of the server."""

from pie_contracts.llm import Preset

_OLDER_LIMIT = {"maxTokensField": "max_tokens"}

PRESETS = [
    Preset(name="openai", title="OpenAI", base_url="https://api.openai.com/v1", needs_key=True),
    Preset(name="anthropic", title="Anthropic", base_url="https://api.anthropic.com/v1", needs_key=True),
    Preset(
        name="gemini",
        title="Google Gemini",
        base_url="https://generativelanguage.googleapis.com/v1beta/openai",
        needs_key=True,
    ),
    Preset(name="openrouter", title="OpenRouter", base_url="https://openrouter.ai/api/v1", needs_key=True),
    Preset(name="deepseek", title="DeepSeek", base_url="https://api.deepseek.com", needs_key=True, compat=_OLDER_LIMIT),
    Preset(name="groq", title="Groq", base_url="https://api.groq.com/openai/v1", needs_key=True),
    Preset(
        name="mistral",
        title="Mistral",
        base_url="https://api.mistral.ai/v1",
        needs_key=True,
        compat=_OLDER_LIMIT | {"supportsUsageInStreaming": False},  # It refuses any field that it does not know.
    ),
    Preset(name="xai", title="xAI", base_url="https://api.x.ai/v1", needs_key=True),
    Preset(name="ollama", title="Ollama", base_url="http://127.0.0.1:11434/v1", compat=_OLDER_LIMIT),
    Preset(name="llama-server", title="llama.cpp's server", base_url="http://127.0.0.1:8080/v1", compat=_OLDER_LIMIT),
    Preset(name="custom", title="Any OpenAI-compatible server"),
]
