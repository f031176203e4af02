"""The bus protocol: messages, their encoding, capabilities and events."""
