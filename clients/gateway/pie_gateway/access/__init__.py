"""ASGI middleware that decides who may send a request, and how much."""
