"""Running a spec on simulated time, with scripted actions and no side effects."""
