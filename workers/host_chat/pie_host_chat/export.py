"""A session as one web page, which runs no script, loads nothing and holds no secret that is known."""

from html import escape

import trio

from pie_contracts import ErrorCode, PieError, Risk
from pie_contracts.agent.sessions import (
    ExportedSession,
    ExportSession,
    ReadRedacted,
    RedactedBlock,
    RedactedMessage,
    RedactedPage,
)
from pie_host_project.files.path_guard import resolve_inside
from pie_host_storage.atomic import write_atomically
from pie_sdk import Call, Context, tool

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


class HtmlExport:
    """The capability that makes the page, from messages that the kernel has already redacted."""

    context: Context

    @tool(kind="rpc", ns="session", risk=Risk.MEDIUM, stateless=True)
    async def session_export(self, args: ExportSession, call: Call) -> ExportedSession:
        """Make one self-contained web page of a session, without the secrets that the host knows or recognises."""
        session = await _read(call, args.session_id, 0)
        if not session.total:
            raise PieError(ErrorCode.NOT_FOUND, "Nothing has been said in this session yet.")
        while len(session.messages) < session.total:
            more = await _read(call, session.session_id, len(session.messages))
            session.messages, session.total = session.messages + more.messages, min(session.total, more.total)
        page = await trio.to_thread.run_sync(_page, session.title, session.messages, abandon_on_cancel=True)
        if args.path is None:
            return ExportedSession(html=page)
        if (path := resolve_inside(self.context.project, args.path)).suffix.lower() not in (".html", ".htm"):
            raise PieError(ErrorCode.INVALID_ARGUMENTS, f'"{args.path}" must end in .html.')
        await trio.to_thread.run_sync(write_atomically, path, page.encode())
        return ExportedSession(path=str(path))


async def _read(call: Call, session_id: str | None, start: int) -> RedactedPage:
    request = ReadRedacted(session_id=session_id, start=start)
    return RedactedPage.model_validate(await call.call("session_read_redacted", request))


def _page(title: str, messages: list[RedactedMessage]) -> str:
    sections = "\n".join(f'<section class="{each.role}">{_body(each)}</section>' for each in messages)
    return f"""<!doctype html>
<html><head><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
{_tag("title", title)}<style>{_STYLE}</style></head>
<body>{_tag("h1", title)}
{sections}
</body></html>
"""


def _body(message: RedactedMessage) -> str:
    text_tag = "pre" if message.role in ("bashExecution", "toolResult") else "p"
    blocks = "".join(_block(block, text_tag) for block in message.blocks)
    match message.role:
        case "bashExecution":
            return _folded(f"$ {message.name}", blocks)
        case "compactionSummary" | "branchSummary":
            return _folded("Summary of earlier messages", blocks)
        case "toolResult":
            return _folded(f"{'Result of' if message.error is None else 'Error from'} {message.name}", blocks)
        case "assistant":
            error = f'<p class="error">{escape(message.error)}</p>' if message.error else ""
            return f"{_tag('h2', message.name or 'Agent')}{blocks}{error}"
    return f"<h2>User</h2>{blocks}"


def _block(block: RedactedBlock, text_tag: str) -> str:
    match block.type:
        case "thinking":
            return _folded("Thinking", _tag("p", block.text))
        case "image":
            return f'<img alt="A picture" src="data:{escape(block.name)};base64,{escape(block.text)}">'
        case "toolCall":
            return _folded(f"Call {block.name}", _tag("pre", block.text))
    return _tag(text_tag, block.text)


def _folded(title: str, body: str) -> str:
    return f"<details>{_tag('summary', title)}{body}</details>"


def _tag(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"
