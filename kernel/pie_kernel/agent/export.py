"""A session as one web page, which runs no script, loads nothing and holds no secret that is known."""

from collections.abc import Callable
from html import escape

import trio

from pie_contracts.agent.messages import (
    AssistantMessage,
    BashExecution,
    Image,
    SessionMessage,
    Summary,
    Text,
    Thinking,
    ToolCall,
    ToolResultMessage,
    text_of,
)
from pie_contracts.bus.codec import to_json
from pie_host_project.secrets.files import values_in
from pie_host_project.secrets.redaction import REDACTED, is_random, redact, secrets_in
from pie_kernel.calls.audit import Audit
from pie_kernel.calls.audit.known_secrets import spellings

_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 52rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.3rem; overflow-wrap: anywhere }
h2 { font-size: .8rem; margin: 0 0 .25rem; opacity: .65 }
section { margin: .75rem 0; padding: .6rem .9rem; border-radius: .5rem }
.user { background: #4080ff22 }
.toolResult, .bashExecution { margin-top: -.75rem; padding-top: 0 }
.error { color: #d33 }
p, pre { margin: .25rem 0; white-space: pre-wrap; overflow-wrap: anywhere }
pre { font-size: .85rem; padding: .6rem; border-radius: .4rem; background: #8882 }
details p { padding-left: .9rem; border-left: 2px solid #8885; opacity: .75 }
summary { cursor: pointer; font-size: .9rem; opacity: .75 }
img { max-width: 100% }
"""
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


class _Writer:
    def __init__(self, clean: Callable[[str], str], hidden: set[int]) -> None:
        """`hidden` has the `id` of each result that is left out whole."""
        self._clean = clean
        self._hidden = hidden

    def _tag(self, tag: str, text: str) -> str:
        return f"<{tag}>{escape(self._clean(text))}</{tag}>"

    def _folded(self, title: str, body: str) -> str:
        return f"<details>{self._tag('summary', title)}{body}</details>"

    def _block(self, block: Text | Thinking | Image | ToolCall, tag: str = "p") -> str:
        if isinstance(block, Text):
            return self._tag(tag, block.text)
        if isinstance(block, Thinking):
            return self._folded("Thinking", self._tag("p", block.thinking))
        if isinstance(block, Image):
            return f'<img alt="A picture" src="data:{escape(block.mime_type)};base64,{escape(block.data)}">'
        return self._folded(f"Call {block.name}", self._tag("pre", to_json(block.arguments, indent=2)))

    def _body(self, message: SessionMessage) -> str:
        if isinstance(message, BashExecution):
            return self._folded(f"$ {message.command}", self._tag("pre", message.output))
        if isinstance(message, Summary):
            return self._folded("Summary of earlier messages", self._tag("p", message.summary))
        if isinstance(message, ToolResultMessage):
            title = f"{'Error from' if message.is_error else 'Result of'} {message.tool_name}"
            content = [Text(text=REDACTED)] if id(message) in self._hidden else message.content
            return self._folded(title, "".join(self._block(block, "pre") for block in content))
        blocks = "".join(map(self._block, message.content))
        if not isinstance(message, AssistantMessage):
            return f"<h2>User</h2>{blocks}"
        error = escape(self._clean(message.error_message or "Aborted."))
        trouble = "" if message.whole else f'<p class="error">{error}</p>'
        return f"{self._tag('h2', message.model or 'Agent')}{blocks}{trouble}"

    def page(self, title: str, messages: list[SessionMessage]) -> str:
        sections = "\n".join(f'<section class="{each.role}">{self._body(each)}</section>' for each in messages)
        return f"""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
{self._tag("title", title)}<style>{_STYLE}</style></head>
<body>{self._tag("h1", title)}
{sections}
</body></html>
"""


async def page_of(title: str, messages: list[SessionMessage], audit: Audit) -> str:
    """A secret that is recognised in one place is taken out of all."""
    hidden, found = _secret_results(messages, audit)
    known = [*audit.secrets.values(), *audit.declared_secrets]

    def collect(text: str) -> str:
        found.extend(filter(is_random, secrets_in(text.encode(errors="replace").decode())))
        return ""

    def write() -> str:
        _Writer(collect, hidden).page(title, messages)
        secrets = [*known, *spellings(dict.fromkeys(found))]
        return _Writer(lambda text: redact(text, len(text), frozenset(), secrets), hidden).page(title, messages)

    return await trio.to_thread.run_sync(write, abandon_on_cancel=True)


def _secret_results(messages: list[SessionMessage], audit: Audit) -> tuple[set[int], list[str]]:
    """The results that came from secret files, which may have changed since, and the values in them."""
    hidden: set[int] = set()
    values: list[str] = []
    opened: dict[str, bool] = {}
    for message in messages:
        if isinstance(message, BashExecution):
            audit.secrets.opens_a_secret({"command": message.command}, thorough=False)
        elif isinstance(message, AssistantMessage):
            for call in message.tool_calls:
                arguments = call.arguments.get("data") if call.name == "tool_call" else call.arguments
                opened[call.id] = audit.secrets.opens_a_secret(arguments, thorough=False)
        elif isinstance(message, ToolResultMessage) and opened.get(message.tool_call_id) and not message.is_error:
            hidden.add(id(message))
            values += values_in(text_of(message))
    return hidden, values
