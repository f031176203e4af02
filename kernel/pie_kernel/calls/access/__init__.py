"""Who may call what: roles, tool settings, rate limits and confirmations."""
