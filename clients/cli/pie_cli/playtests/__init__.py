"""What `piehost playtest` does besides choosing files: running them side by side, and reporting on them."""
