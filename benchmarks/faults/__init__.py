"""A seeded campaign of faults against a real host. docs/faults.md has the method."""
