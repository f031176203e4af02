"""The voice worker: speech to text and text to speech. Its heavy libraries load only in its children."""

from pie_host_project.on_demand import OnDemand
from pie_sdk import Worker, tools_of
from pie_voice.tools import VoiceTools

_service = VoiceTools()
worker = Worker("voice", tools_of(_service), lifespan=_service.lifespan, on_demand=OnDemand())
