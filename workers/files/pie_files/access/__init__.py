"""Which paths a caller may reach: roots, roles, secret files, and a playtest's private copies."""
