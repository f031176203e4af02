"""Playing imported models' clips."""
