"""Runs the project's extensions."""

from pie_sdk import Worker

worker = Worker("extensions", guest=True)
