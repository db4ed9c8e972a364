"""The `algorank` command."""

import sys
from collections.abc import Callable
from typing import Annotated

import typer

from algorank import __version__
from algorank.cli import curation, history, server
from algorank.cli.build_history import build_history
from algorank.cli.common import messages
from algorank.cli.estimate import estimate
from algorank.cli.evaluate import evaluate
from algorank.cli.keys import keys
from algorank.cli.lists import list_
from algorank.cli.predict import predict
from algorank.cli.recommend import recommend
from algorank.cli.search import search
from algorank.errors import AlgorankError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

PANELS: dict[str, list[Callable[..., None]]] = {
    "A data file": [recommend, search, predict, estimate],
    "History": [history.import_, history.export, list_, build_history, evaluate],
    "Curating a history": [
        curation.scenario,
        curation.imports,
        curation.undo,
        curation.rename,
        curation.retire,
        curation.correct,
    ],
    "The server": [server.serve, server.worker, server.backup, server.restore],
}
for panel, commands in PANELS.items():
    for command in commands:
        name = command.__name__.rstrip("_").replace("_", "-")
        app.command(name, rich_help_panel=panel)(command)
app.add_typer(keys, name="keys", rich_help_panel="The server")


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(__version__)
        raise typer.Exit


@app.callback()
def _algorank(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print it and exit.")
    ] = False,
) -> None:
    """Which algorithm to run on a new dataset, and which one next."""


def main() -> None:
    try:
        app(prog_name="algorank")
    except (AlgorankError, OSError) as error:
        messages.print(f"Error: {error}", style="red")
        sys.exit(1)
