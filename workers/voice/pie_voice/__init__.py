"""The voice worker."""
