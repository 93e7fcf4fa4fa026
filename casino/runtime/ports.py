"""Finding out whether a port can be listened on."""

import errno
import random
import socket

from casino.core.usage import UsageError

LOOPBACK = "127.0.0.1"


def require_free(host: str, port: int) -> None:
    """Raise `UsageError` if the port cannot be listened on. Call this before starting anything."""
    if error := _try_to_listen(host, port):
        if error.errno == errno.EADDRINUSE:
            raise UsageError(f"Port {port} is already in use. Stop what is using it, or choose another with --port.")
        raise UsageError(f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port.")


def is_free(port: int) -> bool:
    return _try_to_listen(LOOPBACK, port) is None


def any_free() -> int:
    """Return a free port that is too low for an outgoing connection to take it while its server restarts."""
    return next(port for port in random.sample(range(20_000, 32_000), 1000) if is_free(port))


def _try_to_listen(host: str, port: int) -> OSError | None:
    try:
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((host, port))
    except OSError as error:
        return error
    return None
