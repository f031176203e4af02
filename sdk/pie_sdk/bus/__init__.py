"""The SDK's private link to the bus."""
