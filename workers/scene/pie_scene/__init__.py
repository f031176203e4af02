"""The built-in provider of the `scene` namespace."""

from pie_scene.tools import SceneTools
from pie_sdk import Worker, tools_of

_tools = SceneTools()
worker = Worker("scene", tools_of(_tools), lifespan=_tools.lifespan)
