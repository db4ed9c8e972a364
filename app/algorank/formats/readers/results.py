"""A whole history from a file or a DataFrame, by the rules that an import follows too."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike, fspath
from typing import Any

import pandas as pd

from algorank.core.history import Results
from algorank.core.metrics import check_direction, find_metric, identity
from algorank.errors import InvalidInput
from algorank.formats.options import ImportOptions, ReadLimits
from algorank.formats.readers import open_frame, open_source
from algorank.formats.readers.studies import read_studies
from algorank.formats.source import Source
from algorank.formats.studies import PastStudies
from algorank.records import Direction, Task


@dataclass(frozen=True)
class Objective:
    """What a history measures, as far as it has been stated."""

    metric: str | None = None
    direction: Direction | None = None
    task: Task | None = None

    def completed_by(self, other: "Objective") -> "Objective":
        return Objective(
            self.metric or other.metric, self.direction or other.direction, self.task or other.task
        )

    @property
    def lacking(self) -> str | None:
        """The end of a message that asks for what a new history cannot do without."""
        if names := [name for name in ("metric", "direction") if not getattr(self, name)]:
            return (
                f"the file does not state its {' and '.join(names)}. "
                "Give the options metric and direction, such as accuracy and maximize."
            )
        return None


def settle_objective(options: ImportOptions, source: Source) -> Objective:
    """The user's word comes before the file's. It may rename a metric, but not contradict."""
    if source.direction and options.direction not in (None, source.direction):
        raise InvalidInput(
            f"The file says to {source.direction} its metric, but the option direction says to "
            f"{options.direction}. Leave the option out."
        )
    if source.task and options.task not in (None, source.task):
        raise InvalidInput(
            f"The file is a history of {source.task}, but the option task says {options.task}. "
            "Leave the option out."
        )
    ours, theirs = options.metric or "", source.metric or ""
    if find_metric(ours) and find_metric(theirs) and identity(ours) != identity(theirs):
        raise InvalidInput(
            f"The file has the metric {theirs!r}, but the option metric says {ours!r}. "
            "Leave the option out."
        )
    stated = Objective(options.metric, options.direction, options.task)
    return stated.completed_by(Objective(source.metric, source.direction, source.task))


def check_new_direction(stated: Objective, source: Source) -> None:
    """A new scenario follows its metric, but an export of an old one opens whatever it says."""
    is_the_files = (stated.metric, stated.direction) == (source.metric, source.direction)
    if stated.metric and stated.direction and not is_the_files:
        check_direction(stated.metric, stated.direction)


def repeats_warning(count: int) -> str:
    return (
        f"{count:,} rows repeat the dataset, algorithm, repetition, fold and sample size of an "
        "earlier row. The last of each counts."
    )


def read_results(
    source: str | PathLike[str] | pd.DataFrame | Mapping[str, Any] | PastStudies,
    options: ImportOptions | None = None,
) -> tuple[Results, list[str]]:
    """The history that a new scenario has after importing `source`, and the import's warnings.

    `source` is the path of anything that an import reads, a DataFrame, or a mapping of columns
    such as a search's `cv_results_`.
    """
    options = options or ImportOptions()
    if isinstance(source, str | PathLike):
        with open_source(fspath(source), options) as opened:
            return _collect(opened, options)
    if isinstance(source, PastStudies):
        opened = Source(options, ReadLimits())
        read_studies(source.optuna_studies, opened)
        return _collect(opened, options)
    if not isinstance(source, pd.DataFrame | Mapping):
        raise InvalidInput(f"A history is a path or a DataFrame, not {type(source).__name__}.")
    try:
        frame = pd.DataFrame(source)
    except ValueError as error:
        raise InvalidInput(f"The columns do not make a table: {error}.") from None
    return _collect(open_frame(frame, options), options)


def _collect(source: Source, options: ImportOptions) -> tuple[Results, list[str]]:
    stated = settle_objective(options, source)
    if not (stated.metric and stated.direction):
        raise InvalidInput(f"The scores cannot be ranked, since {stated.lacking}")

    check_new_direction(stated, source)

    def once_read(records: str) -> Iterator[Any]:
        yield from getattr(source, records)  # reading the results adds to them

    results = Results.of(
        source.results(),
        once_read("datasets"),
        once_read("algorithms"),
        metric=stated.metric,
        direction=stated.direction,
        failure_score=source.failure_score,
        task=stated.task,
        metrics=source.metrics,
        space=options.space if isinstance(options.space, dict) else source.space,
    )
    repeats = [repeats_warning(results.repeated_rows)] if results.repeated_rows else []
    return results, [*source.warnings, *repeats]
