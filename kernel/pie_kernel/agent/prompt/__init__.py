"""What a model is sent: the system prompt, its tools, the session's messages or their summary, and the host's notes."""
