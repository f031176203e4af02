"""The HTTP server: the protocols of uvicorn on sockets of trio, with the limits on a connection."""
