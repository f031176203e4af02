"""One turn: asking the model, running its tool calls, and writing both down."""
