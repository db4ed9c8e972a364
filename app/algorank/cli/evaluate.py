"""`algorank evaluate`."""

import contextlib
import json
import re
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from algorank.cli.common import JsonOption, UrlOption, console, job_progress, print_json, warn
from algorank.client import Client
from algorank.contract.jobs import USUAL_METHODS
from algorank.core.evaluation.report import Estimate, Measure, Report
from algorank.errors import InvalidInput


def evaluate(
    scenario: str,
    methods: Annotated[
        list[str] | None,
        typer.Option(
            "--method",
            "-m",
            metavar="NAME[:OPTION=VALUE,...]",
            help="Repeat it for each method.",
            show_default=", ".join(USUAL_METHODS),
        ),
    ] = None,
    folds: Annotated[
        str | None,
        typer.Option(
            metavar="N|FILE",
            help="How many folds, or a table with the columns dataset and fold.",
            show_default="the stored ones, or ten",
        ),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="A setting, such as sessions=false."),
    ] = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Back-test methods on a scenario, holding out whole datasets."""
    choices = [_choice(text) for text in methods or USUAL_METHODS]
    client = Client(url)
    with job_progress(client, "Evaluating") as on_progress:
        report = client.evaluate(
            scenario,
            choices,
            folds=_folds(folds) if folds else None,
            settings=_assignments(",".join(settings or [])),
            on_progress=on_progress,
        ).report
    assert report is not None
    if as_json:
        print_json(report.model_dump(mode="json"), indent=2)
    else:
        _show(report)


def _choice(text: str) -> dict[str, Any]:
    name, _, options = text.partition(":")
    return {"method": name.strip(), "options": _assignments(options)}


def _assignments(text: str) -> dict[str, Any]:
    """`q=1/16,gain=ratio,sizes=[91,128]`. A value is a fraction, JSON, or else a word."""
    values: dict[str, Any] = {}
    for assignment in filter(None, re.split(r",(?=\s*\w+\s*=)", text)):
        name, equals, value = map(str.strip, assignment.partition("="))
        if not equals:
            raise InvalidInput(f"Write {assignment!r} as NAME=VALUE.")
        values[name] = value
        with contextlib.suppress(ValueError, ZeroDivisionError):
            values[name] = float(Fraction(value)) if "/" in value else json.loads(value)
    return values


def _folds(text: str) -> int | dict[str, int]:
    if text.isdecimal():
        return int(text)
    if not Path(text).is_file():
        raise InvalidInput(f"--folds: {text!r} is neither a number nor a file.")
    from algorank import formats
    from algorank.formats.options import ImportOptions, ReadLimits

    with formats.open_source(Path(text), ImportOptions(format="folds"), ReadLimits()) as source:
        list(source.results())  # the datasets are complete only after this
        return {d.name: d.evaluation_fold for d in source.datasets if d.evaluation_fold is not None}


def _show(report: Report) -> None:
    console.print(
        f"{report.datasets} datasets, {report.algorithms} algorithms, {report.folds} folds"
    )
    for measure in report.measures:
        console.print()
        console.print(_table(report, measure))
    console.print("\np is of a paired Wilcoxon test against average_rank.")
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


def _cells(estimate: Estimate) -> tuple[str, str, str]:
    p_value = "" if estimate.p_value is None else f"{estimate.p_value:.2g}"
    return f"{estimate.value:.4g}", f"{estimate.low:.4g} to {estimate.high:.4g}", p_value
