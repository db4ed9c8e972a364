"""`algorank search`: from a data file to a fitted pipeline, within a time budget."""

import contextlib
import os
import time
from itertools import count
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from algorank.cli.common import JsonOption, UrlOption, console, print_json, warn
from algorank.cli.data_file import (
    AllowOption,
    FileArgument,
    ScenarioOption,
    TargetOption,
    TaskOption,
    read_problem,
    with_reading_flags,
    working,
)
from algorank.cli.search_report import SearchReport
from algorank.cli.source import (
    DirectionOption,
    HistoryOption,
    HistorySource,
    ImportOption,
    MetricOption,
)
from algorank.errors import AlgorankError, InvalidInput
from algorank.files import replacing
from algorank.formats.options import DataFileOptions

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from algorank.interface.session import Session
    from algorank.runner.search import Search

_SHARE_FOR_RETRIES = 0.1  # of the budget, while the server is away
_LONGEST_SEARCH = 1e8


@with_reading_flags
def search(
    file: FileArgument,
    target: TargetOption,
    seconds: Annotated[float, typer.Option(help="The budget on the clock, all included.")],
    scenario: ScenarioOption = None,
    out: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Where to save it.", show_default="FILE's name.joblib"),
    ] = None,
    task: TaskOption = None,
    model: Annotated[
        UUID | None, typer.Option(help="The model that guides it.", show_default="the scenario's")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Folds.", show_default="5; 3 from 2,000 rows")
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(min=0.01, help="Seconds for one test.", show_default="half the budget"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For folds and fits.")] = 0,
    allow: AllowOption = None,
    history: HistoryOption = None,
    metric: MetricOption = None,
    direction: DirectionOption = None,
    history_options: ImportOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
    *,
    reading: DataFileOptions,
) -> None:
    """Cross-validate what a session proposes, and save the best pipeline. Ctrl-C stops early."""
    started = time.monotonic()
    if not (isfinite(seconds) and 0 < seconds <= _LONGEST_SEARCH):
        raise InvalidInput(f"--seconds must be above 0 and at most {_LONGEST_SEARCH:,.0f}.")
    out = _check_output(out or _free_name(file), file)
    retries = _SHARE_FOR_RETRIES * seconds
    source = HistorySource(scenario, url, history, metric, direction, history_options, retries)
    source.check()
    from algorank.runner.evaluators import ProcessEvaluator

    with contextlib.ExitStack() as stack:
        evaluator = stack.enter_context(ProcessEvaluator())  # first, since it takes a while
        from algorank.runner.budgeted_search import SearchSettings, start_search

        problem = read_problem(file, target, task, reading)
        recommender = stack.enter_context(source.open(problem.task))
        settings = SearchSettings(seconds, model, folds, time_limit, allow or (), seed)
        with working("Computing metafeatures"):
            found, session, notes = start_search(recommender, evaluator, problem, settings, started)
        report = SearchReport(found, session, started, seconds, notes)
        _follow(found, session, report, live=not as_json)
        if found.model is not None:
            _save(found.model, out)
        if report.stop_reason != "server_error":
            with contextlib.suppress(AlgorankError, KeyboardInterrupt):
                session.finish()
    if found.model is None:
        warn(report.warnings)
        raise AlgorankError(report.why_nothing_was_found())
    if as_json:
        print_json({"task": problem.task, "out": str(out), **report.as_json()})
        return
    console.print(report.table())
    warn(report.warnings)
    console.print(report.summary(), soft_wrap=True)
    console.print(f"Saved to {out}, fitted on all {len(problem.y):,} rows.", soft_wrap=True)


def _follow(found: "Search", session: "Session", report: SearchReport, live: bool) -> None:
    try:
        with report.live() if live else contextlib.nullcontext():
            found.follow(session)
    except KeyboardInterrupt:
        report.cut_short("interrupted")
    except AlgorankError as error:
        report.cut_short("server_error", f"The search ended early: {error}")


def _free_name(file: Path) -> Path:
    names = (f"{file.stem}{f'-{n}' if n > 1 else ''}.joblib" for n in count(1))
    return next(path for path in map(Path, names) if not path.exists())


def _check_output(out: Path, file: Path) -> Path:
    if out.exists() and out.samefile(file):
        raise InvalidInput("--out names the data file itself. Choose another name.")
    if not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise InvalidInput(f"Cannot write to the folder {str(out.parent)!r}. Change --out.")
    return out


def _save(pipeline: "Pipeline", out: Path) -> None:
    import joblib

    with replacing(out) as partial:
        joblib.dump(pipeline, partial)
