"""The llm worker: one message model inside, and a provider's shape only at the edge."""

from pie_llm.tools import ModelTools
from pie_sdk import Worker, tools_of

_service = ModelTools()
worker = Worker("llm", tools_of(_service), outer_lifespan=_service.lifespan)
