"""A seeded campaign of faults against a real host. docs/internals/faults.md has the method."""
