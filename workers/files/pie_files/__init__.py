"""Files, a shell, the web, and what the project tells the agent."""

from pie_sdk import Worker

worker = Worker("files")
