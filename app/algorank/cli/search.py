"""`algorank search`: from a data file to a fitted model, within a time budget."""

import contextlib
import gc
import signal
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated
from uuid import UUID

import typer

from algorank.cli.common import (
    GroupOption,
    JsonOption,
    TimeOption,
    UrlOption,
    console,
    print_json,
    warn,
)
from algorank.cli.data_file import (
    AllowOption,
    FileArgument,
    GroupsOption,
    OnlyOption,
    ScenarioOption,
    TargetOption,
    TaskOption,
    TimeColumnOption,
    WeightsOption,
    check_output,
    read_problem,
    with_reading_flags,
    working,
)
from algorank.cli.search_report import describe_model, print_outcome, showing_progress
from algorank.cli.source import (
    DirectionOption,
    HistoryOption,
    HistorySource,
    ImportOption,
    MetricOption,
)
from algorank.files import replacing
from algorank.formats.options import DataFileOptions

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

_SHARE_FOR_RETRIES = 0.1  # of the budget, while the server is away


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
    metric: MetricOption = None,
    groups: GroupsOption = None,
    time_column: TimeColumnOption = None,
    weights: WeightsOption = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Cores.", show_default="all that it may use")
    ] = None,
    ensemble: Annotated[bool, typer.Option(help="Save a mean of several models.")] = True,
    max_predict_ms: Annotated[
        float | None, typer.Option(help="A limit on the time to predict 1,000 rows.")
    ] = None,
    only: OnlyOption = None,
    model: Annotated[
        UUID | None, typer.Option(help="The model that guides it.", show_default="the scenario's")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=2, help="Folds to run.", show_default="as many of 5 as time allows"),
    ] = None,
    time_limit: Annotated[
        float | None,
        typer.Option(min=0.01, help="Seconds for one test.", show_default="half the budget"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For folds and fits.")] = 0,
    allow: AllowOption = None,
    group: GroupOption = None,
    time: TimeOption = None,
    history: HistoryOption = None,
    direction: DirectionOption = None,
    history_options: ImportOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
    *,
    reading: DataFileOptions,
) -> None:
    """Test what a history proposes, and save the best ensemble. Ctrl-C stops early."""
    started = monotonic()
    from algorank.runner.automl.settings import SearchSettings

    settings = SearchSettings(
        seconds=seconds,
        metric=metric,
        ensemble=ensemble,
        max_predict_ms=max_predict_ms,
        only=only or (),
        model=model,
        folds=folds,
        time_limit=time_limit,
        allow=allow or (),
        seed=seed,
        group=group,
        time=time,
    )
    out = check_output(out or _free_name(file), file)
    retries = _SHARE_FOR_RETRIES * seconds
    source = HistorySource(scenario, url, history, metric, direction, history_options, retries)
    source.check()
    with _without_collections():
        from algorank.runner.automl.search import ModelSearch
        from algorank.runner.evaluators import ProcessEvaluator

    with contextlib.ExitStack() as stack:
        evaluator = stack.enter_context(ProcessEvaluator(jobs, fork=True))
        problem = read_problem(
            file, target, task, reading, groups=groups, time_column=time_column, weights=weights
        )
        recommender = stack.enter_context(source.open(problem.task))
        with working("Computing metafeatures"):
            found = ModelSearch(recommender, evaluator, problem, settings, started)
        warn([] if as_json else found.warnings)  # now, since they may be worth a new start
        told = len(found.warnings)
        with showing_progress(found):
            found.run()
    with _deaf_to_ctrl_c():  # it would lose the whole search, for the last few seconds
        outcome = found.outcome()
        _save(outcome.model, out)
    elapsed = monotonic() - started
    if as_json:
        print_json({"out": str(out), "seconds": round(elapsed, 3), **outcome.as_json()})
        return
    print_outcome(outcome, elapsed)
    warn(outcome.warnings[told:])
    console.print(f"Saved to {out}: {describe_model(outcome, len(problem.y))}.", soft_wrap=True)


@contextlib.contextmanager
def _without_collections() -> Iterator[None]:
    """Modules are never garbage, and looking through them costs a tenth of their import."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextlib.contextmanager
def _deaf_to_ctrl_c() -> Iterator[None]:
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


def _free_name(file: Path) -> Path:
    names = (f"{file.stem}{f'-{n}' if n > 1 else ''}.joblib" for n in count(1))
    return next(path for path in map(Path, names) if not path.exists())


def _save(pipeline: "Pipeline", out: Path) -> None:
    import joblib

    with replacing(out) as partial:
        joblib.dump(pipeline, partial)
