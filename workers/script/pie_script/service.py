"""The script worker, put together."""

from pie_sdk import Worker

worker = Worker("script")
