"""The audit log's files, and the formats in which it is exported."""
