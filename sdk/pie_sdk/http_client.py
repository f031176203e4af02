"""The HTTP client for models' servers. Importing it is slow, so do that on first use."""

import logging

import httpx

from pie_contracts import ErrorCode, PieError

for _name in ("httpx", "httpcore"):  # They log each URL, and a URL may hold a key.
    logging.getLogger(_name).setLevel(logging.WARNING)


def new_client() -> httpx.AsyncClient:
    # A proxy from the environment cannot reach this machine's loopback.
    direct = {f"all://{host}": None for host in ("127.0.0.1", "localhost")}
    # Each session may be streaming or holding a WebSocket, and none should wait for another.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
    try:
        return httpx.AsyncClient(mounts=direct, limits=limits)
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:  # Its text may hold a proxy's password.
        advice = "Check the proxy variables, SSL_CERT_FILE and SSL_CERT_DIR."
        raise PieError(ErrorCode.MODEL_ERROR, f"HTTP cannot be set up ({type(error).__name__}). {advice}") from None
