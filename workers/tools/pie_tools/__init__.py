"""Runs the project's own Python tools."""

from pie_sdk import Worker

worker = Worker("tools", guest=True)
