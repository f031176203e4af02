"""What a model is sent: the system prompt, its tools, and the session's messages."""
