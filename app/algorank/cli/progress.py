"""How far a long count has come: a bar on a terminal, and lines in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

from rich import progress

from algorank.cli.common import messages

LOG_SECONDS = 5.0  # between two lines, but for the first and the last


@contextmanager
def counting(label: str, total: int, done: int = 0) -> Iterator[Callable[[str], None]]:
    """Gives the function to call with the name of each thing that is done."""
    if not messages.is_terminal:
        yield _logging(label, total, done)
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=messages, transient=True) as bar:
        task = bar.add_task(label, total=total, completed=done)
        yield lambda name: bar.update(task, advance=1, description=f"{label} {name}")


def _logging(label: str, total: int, done: int) -> Callable[[str], None]:
    messages.print(f"{label}: {done:,} of {total:,}")
    numbers, due = count(done + 1), time.monotonic()

    def advance(name: str) -> None:
        nonlocal due
        if (number := next(numbers)) == total or time.monotonic() >= due:
            messages.print(f"{label}: {number:,} of {total:,}, last {name}")
            due = time.monotonic() + LOG_SECONDS

    return advance
