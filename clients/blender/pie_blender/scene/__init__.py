"""The open file as the `scene` namespace has it. All of it runs on the main thread."""
