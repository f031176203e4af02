"""Sending a request over HTTP or a WebSocket, and repairing one that the provider refuses."""
