"""What the client commands share."""

import contextlib
import inspect
import json
import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from typing import Annotated, Any

import typer
from pydantic.fields import FieldInfo
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.segment import Segment

from algorank.client import Client
from algorank.client.transport import DEFAULT_URL
from algorank.contract.jobs import Job
from algorank.core.times import to_time
from algorank.errors import InvalidInput

# What a terminal would obey: control characters, and those that reverse the direction of text.
_COMMANDS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class TextConsole(Console):
    """Prints users' names as text: markup, emoji codes and escape codes have no effect."""

    def __init__(self, **options: Any) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, **options)

    def render(self, *args: Any, **kwargs: Any) -> Iterable[Segment]:
        for segment in super().render(*args, **kwargs):
            text = _COMMANDS.sub("\N{REPLACEMENT CHARACTER}", segment.text)
            yield segment if segment.control else segment._replace(text=text)


console = TextConsole()
messages = TextConsole(stderr=True, soft_wrap=True)

UrlOption = Annotated[
    str | None,
    typer.Option(envvar="ALGORANK_URL", help="The server's address.", show_default=DEFAULT_URL),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]


def checked_time(text: str | None) -> str | None:
    """The callback of a flag, so that a slip is told before any work is done."""
    try:
        if text is not None:
            to_time(text)
    except ValueError as error:
        raise typer.BadParameter(f"{error}.") from None
    return text


GroupOption = Annotated[
    str | None, typer.Option(help="Whose data this is, if it comes again and again: a customer.")
]
TimeOption = Annotated[
    str | None,
    typer.Option(
        callback=checked_time, metavar="DATE", help="Of when the data is, such as 2025-03-31."
    ),
]


def flag_name(field: object) -> str:
    return f"--{field}".replace("_", "-")


def flag_for(name: str, field: FieldInfo, kind: Any, panel: str | None = None) -> inspect.Parameter:
    """The parameter of a command that gives a model's field as a flag, parsed as `kind`."""
    flag = typer.Option(flag_name(name), help=field.description, rich_help_panel=panel)
    return inspect.Parameter(
        name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind, flag],
    )


def print_json(document: object, indent: int | None = None) -> None:
    """In ASCII, which escapes whatever a terminal would obey."""
    print(json.dumps(document, indent=indent))


def warn(warnings: list[str]) -> None:
    for warning in warnings:
        messages.print(f"Warning: {warning}", style="yellow")


def read_assignments(texts: Iterable[str]) -> dict[str, Any]:
    """`q=1/16,gain=ratio,sizes=[91,128]`. A value is a fraction, JSON, or else a word."""
    values: dict[str, Any] = {}
    for assignment in filter(None, re.split(r",(?=\s*\w+\s*=)", ",".join(texts))):
        name, equals, value = map(str.strip, assignment.partition("="))
        if not equals:
            raise InvalidInput(f"Write {assignment!r} as NAME=VALUE.")
        values[name] = value
        with contextlib.suppress(ValueError, ZeroDivisionError):
            values[name] = float(Fraction(value)) if "/" in value else json.loads(value)
    return values


def warn_if_no_worker(url: str | None) -> None:
    with Client(url) as client:
        if not client.health().worker:
            warn(["No worker is alive yet. The job waits for one; `algorank worker` starts one."])


@contextlib.contextmanager
def job_progress(label: str) -> Iterator[Callable[[Job], None]]:
    """A progress bar, and the `on_progress` callback that moves it."""
    title = TextColumn("{task.description}", markup=False)
    columns = (title, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Progress(*columns, console=messages, transient=True) as bar:
        task = bar.add_task(label, total=1)
        yield lambda job: bar.update(
            task, completed=job.progress, description=f"{label} ({job.status})"
        )
