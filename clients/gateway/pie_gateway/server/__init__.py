"""The HTTP server: uvicorn on an asyncio loop inside trio, with the limits on a connection."""
