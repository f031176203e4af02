"""From a recording to a finished text."""
