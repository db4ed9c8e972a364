"""The commands that run on the server's side."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import pydantic
import typer

from algorank.errors import InvalidInput

if TYPE_CHECKING:
    from algorank.settings import Settings

DataDirOption = Annotated[
    Path | None,
    typer.Option(
        envvar="ALGORANK_DATA_DIR",
        file_okay=False,
        help="Where the embedded Postgres lives. Unused if ALGORANK_DATABASE_URL is set.",
        show_default="your user data folder",
    ),
]


def serve(
    host: Annotated[str, typer.Option(help="Beyond loopback, requests need a key.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    data_dir: DataDirOption = None,
    no_worker: Annotated[bool, typer.Option("--no-worker", help="Run the API alone.")] = False,
) -> None:
    """Migrate the database, then run the API, the pages and a worker."""
    from algorank.server import serve

    serve.serve(_settings(data_dir), host, port, with_worker=not no_worker, say=typer.echo)


def worker(data_dir: DataDirOption = None) -> None:
    """Run fits, imports and evaluations, on any host that reaches the database."""
    from algorank.db.migrate import migrate
    from algorank.jobs.worker import run_worker
    from algorank.logs import configure_logs
    from algorank.server.database import shared_store

    settings = _settings(data_dir)
    configure_logs(settings.log_level)
    with shared_store(settings, may_start=False) as store:
        migrate(store)
    run_worker(store.settings)


def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False)], data_dir: DataDirOption = None
) -> None:
    """Save the whole store in one file. The server may be running."""
    from algorank.db.backup import dump
    from algorank.server.database import shared_store

    settings = _settings(data_dir)
    if settings.database_url is None and not (settings.data_dir.expanduser() / "postgres").is_dir():
        raise InvalidInput(f"There is no store in {settings.data_dir}. Give its --data-dir.")
    with shared_store(settings, may_start=True) as store:
        dump(store, file)
    typer.echo(f"Saved {file}")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    data_dir: DataDirOption = None,
) -> None:
    """Fill a new data folder or an empty database from a backup."""
    from algorank.db import backup
    from algorank.server.database import shared_store

    with shared_store(_settings(data_dir), may_start=True) as store:
        backup.restore(store, file)
    typer.echo(f"Restored {file}")


def _settings(data_dir: Path | None) -> "Settings":
    from algorank.settings import Settings

    try:
        return Settings() if data_dir is None else Settings(data_dir=data_dir)
    except pydantic.ValidationError as error:
        faults = (f"ALGORANK_{str(e['loc'][0]).upper()}: {e['msg']}." for e in error.errors())
        raise InvalidInput(" ".join(faults)) from None
