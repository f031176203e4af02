"""A session as one web page, which runs no script and loads nothing."""

from html import escape

from pie_contracts.codec import to_json
from pie_contracts.messages import (
    AssistantMessage,
    BashExecution,
    Image,
    SessionMessage,
    Summary,
    Text,
    Thinking,
    ToolCall,
    ToolResultMessage,
)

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


def _folded(title: str, body: str) -> str:
    return f"<details><summary>{escape(title)}</summary>{body}</details>"


def _block(block: Text | Thinking | Image | ToolCall, tag: str = "p") -> str:
    if isinstance(block, Text):
        return f"<{tag}>{escape(block.text)}</{tag}>"
    if isinstance(block, Thinking):
        return _folded("Thinking", f"<p>{escape(block.thinking)}</p>")
    if isinstance(block, Image):
        return f'<img alt="A picture" src="data:{escape(block.mime_type)};base64,{escape(block.data)}">'
    return _folded(f"Call {block.name}", f"<pre>{escape(to_json(block.arguments, indent=2))}</pre>")


def _body(message: SessionMessage) -> str:
    if isinstance(message, BashExecution):
        return _folded(f"$ {message.command}", f"<pre>{escape(message.output)}</pre>")
    if isinstance(message, Summary):
        return _folded("Summary of earlier messages", f"<p>{escape(message.summary)}</p>")
    if isinstance(message, ToolResultMessage):
        title = f"{'Error from' if message.is_error else 'Result of'} {message.tool_name}"
        return _folded(title, "".join(_block(block, "pre") for block in message.content))
    blocks = "".join(map(_block, message.content))
    if not isinstance(message, AssistantMessage):
        return f"<h2>User</h2>{blocks}"
    trouble = "" if message.whole else f'<p class="error">{escape(message.error_message or "Aborted.")}</p>'
    return f"<h2>{escape(message.model or 'Agent')}</h2>{blocks}{trouble}"


def page_of(title: str, messages: list[SessionMessage]) -> str:
    sections = "\n".join(f'<section class="{message.role}">{_body(message)}</section>' for message in messages)
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title)}</title><style>{_STYLE}</style></head>
<body><h1>{escape(title)}</h1>
{sections}
</body></html>
"""
