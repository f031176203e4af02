"""The HTTP face of a host: a supervised peer in a process of its own."""

from pie_gateway.server import listening
from pie_sdk import Worker

worker = Worker("gateway", lifespan=listening)
