"""Compact mode: an agent for a model that is small, or has a small window.

The model only turns a request into a list of flat actions. Code finds the objects, does the sums, makes each action
into an ordinary tool call, and reports what the tools did.
"""
