"""What the client commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from algorank.client import Client
from algorank.client.transport import DEFAULT_URL
from algorank.contract.jobs import Job

# Markup and emoji codes are off, so that users' names print as they are.
console = Console(markup=False, emoji=False, highlight=False)
messages = Console(markup=False, emoji=False, highlight=False, stderr=True, soft_wrap=True)

UrlOption = Annotated[
    str | None,
    typer.Option(envvar="ALGORANK_URL", help="The server's address.", show_default=DEFAULT_URL),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        messages.print(f"Warning: {warning}", style="yellow")


@contextmanager
def job_progress(client: Client, label: str) -> Iterator[Callable[[Job], None]]:
    """A progress bar, and the `on_progress` callback that moves it."""
    if not client.health().worker:
        warn(["No worker is alive yet. The job waits for one; `algorank worker` starts one."])
    title = TextColumn("{task.description}", markup=False)
    columns = (title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=messages, transient=True) as bar:
        task = bar.add_task(label, total=1)
        yield lambda job: bar.update(
            task, completed=job.progress, description=f"{label} ({job.status})"
        )
