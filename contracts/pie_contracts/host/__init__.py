"""Running a host: its status, audit log, roles and undo."""
