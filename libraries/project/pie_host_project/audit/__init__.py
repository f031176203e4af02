"""Reading the audit log's files, with or without a running host."""
