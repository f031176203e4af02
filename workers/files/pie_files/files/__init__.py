"""Reading, writing and editing one file."""
