"""`algorank serve`: starts the parts in order, and stops them in reverse."""

import contextlib
import gc
import signal
import socket
import sys
import time
from collections.abc import Callable

import uvicorn
from threadpoolctl import threadpool_limits

from algorank.access.callers import is_loopback
from algorank.db.store import Store
from algorank.errors import AlgorankError
from algorank.logs import configure_logs
from algorank.server.app import create_app
from algorank.server.supervisor import supervised_parts
from algorank.services.keys import Keyring
from algorank.services.starter import load_starters
from algorank.services.status import health
from algorank.settings import Settings

WORKER_START_SECONDS = 20


def serve(
    settings: Settings, host: str, port: int, *, with_worker: bool, say: Callable[[str], None]
) -> None:
    configure_logs(settings.log_level)
    # uvicorn takes these over while it runs, and passes them on once it has stopped.
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit(0))

    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(_bind(host, port))
        store = stack.enter_context(supervised_parts(settings, with_worker=with_worker)).store
        if settings.load_starter:
            load_starters(store)

        address, port, *_ = listener.getsockname()
        is_public = not is_loopback(address)
        if issued := Keyring(store, beyond_loopback=is_public).ensure_admin():
            say(f"This server needs keys. Here is the admin key, shown this once: {issued.key}")
        store.close()  # starting up may wait for another replica's locks, and requests may not
        store = stack.enter_context(contextlib.closing(Store(store.settings, for_requests=True)))
        keyring = Keyring(store, beyond_loopback=is_public)
        keyring.is_open()  # so that it knows, should the database be away at the first request
        config = uvicorn.Config(
            create_app(store, keyring),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_keep_alive=75,  # longer than clients and proxies keep an idle connection
            timeout_graceful_shutdown=10,
        )
        if with_worker:
            _wait_for_worker(store)
        threadpool_limits(1, "blas")  # requests run side by side, and each does little algebra
        gc.freeze()  # or every full collection would walk all the libraries' objects
        listener.listen(config.backlog)
        url = f"http://[{address}]:{port}" if ":" in address else f"http://{address}:{port}"
        say(f"algorank is serving {url}\nThe API's docs are at {url}/docs")
        uvicorn.Server(config).run([listener])


def _wait_for_worker(store: Store) -> None:
    """So that the first client is not told that there is none."""
    deadline = time.monotonic() + WORKER_START_SECONDS
    while not health(store).worker and time.monotonic() < deadline:
        time.sleep(0.05)


def _bind(host: str, port: int) -> socket.socket:
    """First of all, so that a port in use is reported before anything has started."""
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(
            host, port, type=socket.SOCK_STREAM
        )[0]
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        raise AlgorankError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
    return listener
