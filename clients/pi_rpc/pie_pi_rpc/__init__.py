"""Pi's RPC mode (contract pi-rpc-0.80.10) as a client of a host. Only this package knows that dialect."""
