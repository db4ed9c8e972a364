"""A real server for the benchmarks of the service, started as the tests start theirs."""

import contextlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from algorank import Client

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support import server as support
from support.server import ALGORANK, Process, environment, is_gone, wait_for
from support.service import (
    ACCURACY,
    ENDLESS,
    create,
    current_default,
    job_processes,
    ladder,
    new_database,
)

__all__ = [
    "ACCURACY",
    "ALGORANK",
    "ENDLESS",
    "Process",
    "Server",
    "create",
    "current_default",
    "environment",
    "fresh_server",
    "is_gone",
    "job_processes",
    "ladder",
    "load_oboe",
    "new_database",
    "wait_for",
]


class Server(support.Server):
    """In an interpreter of its own, as users start one, so that its memory is theirs too."""

    def __init__(self, folder: Path, *flags: str, **options: object) -> None:
        super().__init__(folder, *flags, **{"command": ALGORANK} | options)


@contextlib.contextmanager
def fresh_server(**settings: object) -> Iterator[tuple[Server, Client]]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        Server(Path(scratch), **settings) as server,
        Client(server.url) as client,
    ):
        yield server, client


def load_oboe(client: Client, data: Path) -> None:
    """Returns once `auto` is fitted."""
    client.import_file("oboe", data / "oboe", **ACCURACY)
    wait_for(lambda: client.scenario("oboe").default_model, seconds=1800)
