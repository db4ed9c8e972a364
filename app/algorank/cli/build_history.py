"""`algorank build-history`: data files × algorithms into a scenario."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from algorank.cli.common import GroupOption, TimeOption, UrlOption, console, messages, warn
from algorank.cli.data_file import AllowOption, OnlyOption, TaskOption, with_reading_flags
from algorank.cli.progress import counting
from algorank.client import Client
from algorank.errors import InvalidInput, NotFound, quote_names
from algorank.formats.options import DataFileOptions
from algorank.interface.bodies import given
from algorank.records import Algorithm

if TYPE_CHECKING:
    from algorank.runner.history.build import HistoryBuild, Test
    from algorank.runner.history.protocol import DataFile
    from algorank.runner.trials import Measurement

_FAILURES_SHOWN = 8


class Tuner(StrEnum):
    pso = "pso"


@with_reading_flags
def build_history(
    scenario: Annotated[str, typer.Argument(help="The scenario to create or add to.")],
    files: Annotated[list[Path] | None, typer.Argument(help="One table a dataset.")] = None,
    target: Annotated[
        str | None, typer.Option(help="The column to predict.", show_default="each file's last")
    ] = None,
    listing: Annotated[
        Path | None,
        typer.Option(
            exists=True, dir_okay=False, help="A table of file, target, group, time and name."
        ),
    ] = None,
    group: GroupOption = None,
    time: TimeOption = None,
    task: TaskOption = None,
    metric: Annotated[
        str | None,
        typer.Option(
            help="Such as auc, f1 or rmse.", show_default="the scenario's, accuracy or r2"
        ),
    ] = None,
    algorithms: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A JSON list.", show_default="built in"),
    ] = None,
    only: OnlyOption = None,
    tune: Annotated[Tuner | None, typer.Option(help="Tune each algorithm in each fold.")] = None,
    particles: Annotated[int, typer.Option(min=2, max=1000, help="The swarm's size.")] = 6,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="The swarm's moves.")] = 4,
    folds: Annotated[int | None, typer.Option(min=2, help="Folds.", show_default="5")] = None,
    max_rows: Annotated[int | None, typer.Option(min=10, help="Sample larger files.")] = None,
    curves: Annotated[bool, typer.Option(help="Also test on samples of each file.")] = True,
    time_limit: Annotated[
        float, typer.Option(min=0.01, help="Seconds for one algorithm on one file.")
    ] = 300,
    seed: Annotated[int, typer.Option(min=0, max=2**32 - 1, help="For folds and fits.")] = 0,
    allow: AllowOption = None,
    jobs: Annotated[
        int, typer.Option(min=1, max=1024, help="Files, then tests, at once; one a core at most.")
    ] = 1,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    ] = None,
    journal: Annotated[
        Path | None,
        typer.Option(file_okay=False, help="Keeps finished tests.", show_default="your cache"),
    ] = None,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Run the journal's failed tests again.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(file_okay=False, help="Write this folder and use no server.")
    ] = None,
    url: UrlOption = None,
    *,
    reading: DataFileOptions,
) -> None:
    """Measure algorithms on your data files. Run it again to go on after a stop."""
    messages.print("Loading the libraries, and listing the files.")
    from platformdirs import user_cache_path

    from algorank.runner.catalogue import built_in_algorithms, select_algorithms
    from algorank.runner.history import export, inputs
    from algorank.runner.history.build import HistoryBuild
    from algorank.runner.history.protocol import Protocol
    from algorank.runner.scoring import DEFAULT_METRICS, scorer_name

    data_files = inputs.list_data_files(
        files or [], listing, target, reading, group=group, time=time
    )
    with Client(url) as client:
        if out:
            _check_free(out)
        else:
            metric = _settle_metric(client, scenario, metric)
            with suppress(NotFound):
                data_files = inputs.apart_from(client.datasets(scenario), data_files)
        kind = task.value if task else data_files[0].read(task=None).task
        metric = metric or DEFAULT_METRICS[kind]
        protocol = Protocol(
            kind, metric, folds, max_rows, curves, time_limit, tuple(allow or ()), seed
        )
        scorer_name(metric, protocol.direction)  # refuses one that cannot be computed
        chosen = inputs.read_algorithms(algorithms) if algorithms else built_in_algorithms(kind)
        chosen = select_algorithms(chosen, only or ["*"])
        build = HistoryBuild(
            _tuned(chosen, particles, rounds) if tune else chosen,
            protocol,
            journal or user_cache_path("algorank") / "journal",
        )
        _describe(build, data_files, None if task else data_files[0], jobs)
        if retry_failed:
            build.forget_failures()
        if not out:
            client.create_scenario(
                scenario,
                metric=metric,
                direction=protocol.direction,
                task=kind,
                metrics=protocol.metrics,
            )
        _measure(build, jobs, dask)
        _report_failures(build)
        build.choose_portfolio()
        if out:
            export.write_folder(build, scenario, out)
        else:
            _upload(build, client, scenario)
    size = f"{len(build.datasets):,} datasets × {len(build.algorithms):,} algorithms"
    console.print(f"{size}, by {metric}, are in {out or scenario}.", soft_wrap=True)


def _check_free(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise InvalidInput(f"{folder} is not empty. Remove it, or name another folder with --out.")


def _settle_metric(client: Client, scenario: str, metric: str | None) -> str | None:
    """The scenario's own spelling and sign of the metric, if it exists."""
    from algorank.core.metrics import sign_between

    try:
        stored = client.scenario(scenario)
    except NotFound:
        return metric
    if metric and not sign_between(metric, stored.metric):
        raise InvalidInput(
            f"The scenario {scenario!r} is scored by {stored.metric}, not by {metric}. "
            "Leave --metric out, or name another scenario."
        )
    return stored.metric


def _tuned(algorithms: Sequence[Algorithm], particles: int, rounds: int) -> list[Algorithm]:
    from algorank.runner.default_spaces import with_swarm

    pairs = [(plain, with_swarm(plain, particles, rounds)) for plain in algorithms]
    if untuned := [plain.name for plain, tuned in pairs if tuned is None]:
        warn([f"Run as they are, for want of `tune.ranges`: {quote_names(untuned)}."])
    return [tuned or plain for plain, tuned in pairs]


def _describe(
    build: "HistoryBuild", files: Sequence["DataFile"], task_shown_by: "DataFile | None", jobs: int
) -> None:
    from algorank.runner.history.describing import describe_all

    with counting("Describing", len(files)) as count:
        for each in describe_all(files, build.protocol, build.algorithms, task_shown_by, jobs):
            build.include(each)
            warn([f"{each.file.name}: {warning}" for warning in each.warnings])
            count(each.file.name)


def _measure(build: "HistoryBuild", jobs: int, dask: str | None) -> None:
    from algorank.runner.cluster import DaskEvaluator
    from algorank.runner.evaluators import ProcessEvaluator

    left = Counter(test.file for test in build.missing())
    total, done = len(build.tests), len(build.tests) - left.total()
    messages.print(f"{left.total():,} tests to run; {done:,} are in the journal already.")
    if not left:
        return
    with counting("Testing", total, done) as count:

        def advance(test: "Test", _: "Measurement") -> None:
            left[test.file] -= 1
            count(test.file.name)
            if not left[test.file]:
                messages.print(f"{test.file.name} is done; {left.total():,} tests are left.")

        try:
            with DaskEvaluator(dask) if dask else ProcessEvaluator(jobs) as evaluator:
                build.run(evaluator, advance)
        except KeyboardInterrupt:
            messages.print("Stopped. The same command goes on from here.")
            raise typer.Exit(130) from None


def _report_failures(build: "HistoryBuild") -> None:
    full_tests = [entry for entry in build.measurements() if entry[0].sample_size is None]
    failures = [
        f"{test.algorithm.name} on {test.file.name}: {measurement.status}, {measurement.error}"
        for test, measurement in full_tests
        if measurement.status != "ok"
    ]
    if len(failures) == len(full_tests):
        raise InvalidInput(f"Every test failed, so nothing was stored. The first: {failures[0]}")
    warn(failures[:_FAILURES_SHOWN])
    if len(failures) > _FAILURES_SHOWN:
        warn([f"{len(failures) - _FAILURES_SHOWN:,} more tests failed."])


def _upload(build: "HistoryBuild", client: Client, scenario: str) -> None:
    from algorank.runner.history.export import rows_by_dataset

    client.add_algorithms(scenario, map(asdict, build.algorithms))
    for dataset in build.datasets:
        client.add_datasets(scenario, [given(**asdict(dataset))])
    for rows in rows_by_dataset(build):
        client.add_results(scenario, rows)
