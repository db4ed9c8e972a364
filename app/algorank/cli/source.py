"""Where a command's history is: in a file, on a server, or among the starters."""

import warnings
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from algorank.cli.common import messages, read_assignments, warn
from algorank.client import Client
from algorank.client.transport import RETRY_SECONDS, stated_url
from algorank.connect import connect
from algorank.core.metric_names import spelling
from algorank.errors import InvalidInput
from algorank.formats.storages import is_storage_url
from algorank.interface.recommender import Recommender
from algorank.records import Direction, Task
from algorank.starter import STARTERS, starter_for

_PANEL = "A history without a server"
HistoryOption = Annotated[
    str | None,
    typer.Option(
        metavar="PATH",
        help="Learn from this file, folder or Optuna storage URL: anything that `import` reads.",
        rich_help_panel=_PANEL,
    ),
]
MetricOption = Annotated[
    str | None,
    typer.Option(
        help="The one to rank by. With --history it also names scores that the file does not.",
        show_default="the history's main one",
    ),
]
DirectionOption = Annotated[
    Direction | None, typer.Option(help="Which of its scores are best.", rich_help_panel=_PANEL)
]
ImportOption = Annotated[
    list[str] | None,
    typer.Option(
        "--history-option",
        metavar="NAME=VALUE",
        help="An option of `import` for it, such as score_column=acc.",
        rich_help_panel=_PANEL,
    ),
]


@dataclass(frozen=True)
class HistorySource:
    scenario: str | None
    url: str | None
    history: str | None = None
    metric: str | None = None  # to pass on to rankings and sessions
    direction: Direction | None = None
    history_options: list[str] | None = None
    retry_seconds: float = RETRY_SECONDS
    space: dict[str, Any] | str | None = None  # of the file's points, or "infer"

    def check(self) -> None:
        """Fail now rather than after a data file is read, which may take a while."""
        if self.history and self.scenario:
            raise InvalidInput("Give a scenario or --history, not both.")
        if self.history and not (is_storage_url(self.history) or Path(self.history).exists()):
            raise typer.BadParameter(
                f"Path {self.history!r} does not exist.", param_hint="--history"
            )
        if not self.history and (self.direction or self.history_options):
            raise InvalidInput("--direction and --history-option go with --history.")
        needs_server = stated_url(self.url) or self.scenario not in (None, *STARTERS)
        if needs_server and not self.history:
            with Client(self.url, retry_seconds=self.retry_seconds) as client:
                client.health()

    def open(self, task: Task | None = None) -> Recommender:
        """Without a scenario or a file, the history is the starter for the `task`."""
        if self.history:
            return self._read(self.history)
        if not (scenario := self.scenario or (task and starter_for(task))):
            raise InvalidInput("Name a scenario, or give a file with --history.")
        return connect(
            scenario, url=self.url, retry_seconds=self.retry_seconds, notify=messages.print
        )

    def _read(self, history: str) -> Recommender:
        try:
            return self._advisor(history, self.metric)
        except InvalidInput:
            if self.metric is None:
                raise
            with suppress(InvalidInput):  # the metric may be a further one of the file's
                advisor = self._advisor(history, None)
                if spelling(self.metric, advisor.scenario.metrics):
                    return advisor
            raise

    def _advisor(self, history: str, metric: str | None) -> Recommender:
        from algorank.advisor import Advisor

        options: dict[str, Any] = {"metric": metric, "direction": self.direction}
        options |= {"space": self.space} if self.space else {}
        options |= read_assignments(self.history_options or [])
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as notes:
            advisor = Advisor(history if is_storage_url(history) else Path(history), **options)
        warn([str(note.message) for note in notes])
        return advisor
