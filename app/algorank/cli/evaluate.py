"""`algorank evaluate`."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from rich.table import Table

from algorank.cli.common import (
    JsonOption,
    UrlOption,
    console,
    job_progress,
    print_json,
    read_assignments,
    warn,
    warn_if_no_worker,
)
from algorank.cli.source import (
    DirectionOption,
    HistoryOption,
    HistorySource,
    ImportOption,
)
from algorank.client.remote import RemoteScenario
from algorank.core.evaluation.report import Estimate, Measure, Report
from algorank.core.times import time_text
from algorank.errors import InvalidInput

BY_PERIOD = ("final_loss", "mean_regret", "mean_loss", "top_loss")  # the first that is there


def evaluate(
    scenario: Annotated[str | None, typer.Argument(help="Leave it out with --history.")] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "-m",
            metavar="NAME[:OPTION=VALUE,...]",
            help="Repeat it for each method.",
            show_default="the usual ones for the history",
        ),
    ] = None,
    folds: Annotated[
        str | None,
        typer.Option(
            metavar="N|FILE|forward",
            help="How many folds, a table with the columns dataset and fold, or forward to predict "
            "each period from the earlier ones.",
            show_default="the stored ones, or ten",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as sessions=false."),
    ] = None,
    metric: Annotated[
        str | None, typer.Option(help="The metric to judge by.", show_default="the main one")
    ] = None,
    history: HistoryOption = None,
    direction: DirectionOption = None,
    history_options: ImportOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Back-test methods on a history, holding out whole groups or later periods."""
    choices = [_choice(text) for text in methods or ()]
    source = HistorySource(scenario, url, history, metric, direction, history_options)
    source.check()
    with source.open() as recommender:
        if isinstance(recommender, RemoteScenario):
            warn_if_no_worker(url)
        with job_progress("Evaluating") as on_progress:
            report = recommender.evaluate(
                choices or None,
                metric=metric,
                folds=_folds(folds) if folds else None,
                settings=read_assignments(settings or []),
                on_progress=on_progress,
            ).report
    assert report is not None
    if as_json:
        print_json(report.model_dump(mode="json"), indent=2)
    else:
        _show(report)


def _choice(text: str) -> dict[str, Any]:
    name, _, options = text.partition(":")
    return {"method": name.strip(), "options": read_assignments([options])}


def _folds(text: str) -> int | dict[str, int] | Literal["forward"]:
    if text.lower() == "forward":
        return "forward"
    if text.isdecimal():
        return int(text)
    if not Path(text).is_file():
        raise InvalidInput(
            f"--folds: {text!r} is neither a number nor a file, nor the word forward."
        )
    from algorank import formats
    from algorank.formats.options import ImportOptions, ReadLimits

    with formats.open_source(Path(text), ImportOptions(format="folds"), ReadLimits()) as source:
        list(source.results())  # the datasets are complete only after this
        return {d.name: d.evaluation_fold for d in source.datasets if d.evaluation_fold is not None}


def _show(report: Report) -> None:
    sizes = f"{report.datasets} datasets, {report.algorithms} algorithms"
    if report.kind == "studies":
        sizes = f"{report.datasets} studies"
    console.print(f"{sizes}, {report.folds} folds")
    console.print(report.question or "")
    for measure in report.measures:
        console.print()
        console.print(_table(report, measure))
        if report.kind == "studies":
            console.print(f" {measure.description}", style="dim")
    if report.forward and report.measures:
        console.print()
        console.print(_periods(report))
    console.print(f"\np is of a paired Wilcoxon test against {report.reference}.")
    warn([f"{row.label}: {row.error}" for row in report.rows if row.error] + report.notes)
    warn([f"{row.label}: {warning}" for row in report.rows for warning in row.warnings])


def _table(report: Report, measure: Measure) -> Table:
    aim = {True: " (higher is better)", False: " (lower is better)", None: ""}
    table = Table(
        measure.title + aim[measure.higher_is_better], "Value", "95% interval", "p", box=None
    )
    rows = [
        (row.label, row.estimates[measure.name])
        for row in report.rows
        if measure.name in row.estimates
    ]
    rows.sort(key=lambda row: row[1].value, reverse=bool(measure.higher_is_better))
    for label, estimate in rows:
        table.add_row(label, *_cells(estimate))
    return table


def _periods(report: Report) -> Table:
    """One measure for each period. `--json` has them all, for each dataset too."""
    named = {measure.name: measure for measure in report.measures}
    measure = next(named[name] for name in BY_PERIOD if name in named)
    rows = [row for row in report.rows if measure.name in row.estimates and row.role != "baseline"]
    table = Table(f"{measure.title} from", "Datasets", *(row.label for row in rows), box=None)
    for fold in range(report.folds):
        times = [each.time for each in report.held_out if each.fold == fold and each.time]
        values = (row.estimates[measure.name].by_fold[fold] for row in rows)
        cells = ("" if value is None else f"{value:.4g}" for value in values)
        table.add_row(time_text(min(times)), str(len(times)), *cells)
    return table


def _cells(estimate: Estimate) -> tuple[str, str, str]:
    p_value = "" if estimate.p_value is None else f"{estimate.p_value:.2g}"
    return f"{estimate.value:.4g}", f"{estimate.low:.4g} to {estimate.high:.4g}", p_value
