"""The project as a whole: setting it up, describing it, and reading its logs."""
