"""The HTTP server: uvicorn in a thread of its own, with the limits on a connection."""
