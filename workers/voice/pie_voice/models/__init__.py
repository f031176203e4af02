"""The models that transcribe and speak: which one is chosen, the local ones, and those on a server."""
