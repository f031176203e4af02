"""/ws: the bus for browsers and engines, as JSON over a WebSocket."""
