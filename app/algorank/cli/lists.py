"""`algorank list`: a scenario's sessions, datasets or results, by group and time."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import Annotated

import typer
from pydantic import BaseModel
from rich.table import Table

from algorank.cli.common import JsonOption, UrlOption, checked_time, console, print_json
from algorank.client import Client
from algorank.contract.sessions import Best, SessionStatus
from algorank.core.times import time_text
from algorank.errors import InvalidInput
from algorank.interface.bodies import given


class Listed(StrEnum):
    sessions = "sessions"
    datasets = "datasets"
    results = "results"


COLUMNS = {
    Listed.sessions: ("id", "dataset", "group", "time", "state", "published", "tests", "best"),
    Listed.datasets: ("name", "group", "time"),
    Listed.results: ("place", "status", "score", "runtime", "note"),
}
Bound = Annotated[
    str | None, typer.Option(callback=checked_time, metavar="DATE", help="It is included.")
]


def list_(
    what: Listed,
    scenario: str,
    dataset: Annotated[str | None, typer.Option(help="Only of this one.")] = None,
    group: Annotated[str | None, typer.Option(help="Only of this one.")] = None,
    since: Bound = None,
    until: Bound = None,
    status: Annotated[SessionStatus | None, typer.Option(help="Of sessions.")] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """List a scenario's sessions, datasets or results."""
    if status and what != Listed.sessions:
        raise InvalidInput("--status picks sessions. Leave it out.")
    filters = given(dataset=dataset, group=group, since=since, until=until, status=status)
    items: Iterable[BaseModel] = getattr(Client(url), what)(scenario, **filters)
    if as_json:
        print_json([item.model_dump(mode="json") for item in items])
        return
    table = Table(box=None)
    for title in COLUMNS[what]:
        table.add_column(title, overflow="fold", no_wrap=title == "id")
    for item in items:
        table.add_row(*(_shown(getattr(item, name)) for name in COLUMNS[what]))
    console.print(table)


def _shown(value: object) -> str:
    if isinstance(value, Best):
        return f"{value.algorithm} {value.score:.4g}"
    if isinstance(value, datetime):
        return time_text(value)
    return "" if value is None else str(value)
