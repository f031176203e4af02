"""Everything that knows Pie, the agent package for Unity: its HTTP dialect, its tool names, its discovery entry."""

from pie_gateway.unity import chat, project, scene, script
from pie_gateway.unity.dialect import TOKEN_HEADER, Dialect, refusal
from pie_sdk import tools_of

__all__ = ["ALIASES", "TOKEN_HEADER", "Dialect", "refusal"]

ALIASES = tools_of(chat, project, scene, script)
