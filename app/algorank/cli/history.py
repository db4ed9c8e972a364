"""`algorank import` and `algorank export`."""

import inspect
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from algorank.cli.common import (
    JsonOption,
    UrlOption,
    console,
    flag_for,
    job_progress,
    print_json,
    warn,
    warn_if_no_worker,
)
from algorank.client import Client
from algorank.contract.jobs import ImportReport
from algorank.errors import InvalidInput, JobFailed
from algorank.formats.options import ExportFormat, ImportOptions


def import_(
    scenario: str,
    paths: Annotated[
        list[Path], typer.Argument(exists=True, metavar="PATH...", help="Files or folders.")
    ],
    url: UrlOption = None,
    as_json: JsonOption = False,
    **options: Any,
) -> None:
    """Add past results to a scenario. --metric and --direction create it.

    Each path is imported whole or not at all, and importing it again changes nothing.
    """
    warn_if_no_worker(url)
    client = Client(url)
    given = {name: value for name, value in options.items() if value}
    for path in paths:
        try:
            with job_progress(f"Importing {path.name}") as on_progress:
                report = client.import_file(scenario, path, on_progress=on_progress, **given).report
        except JobFailed as error:
            raise JobFailed(f"Nothing of {path} was stored. {error}") from None
        assert report is not None
        if as_json:
            print_json(report.model_dump(mode="json"))
        else:
            _show(path, report)


def _with_import_options(signature: inspect.Signature) -> inspect.Signature:
    """One flag for each field of `ImportOptions`, so that the route and the command agree."""
    named = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
    flags = [
        flag_for(name, field, _plain_type(field.annotation))
        for name, field in ImportOptions.model_fields.items()
    ]
    return signature.replace(parameters=[*named, *flags])


def _plain_type(annotation: Any) -> Any:
    """The server checks the values, so a flag is a switch, some text or a list of text."""
    if annotation is bool:
        return bool
    return list[str] | None if "list[" in str(annotation) else str | None


import_.__signature__ = _with_import_options(inspect.signature(import_))  # type: ignore[attr-defined]


def export(
    scenario: str,
    path: Annotated[Path, typer.Argument(help="A new folder, or a file that ends in .zip.")],
    format: Annotated[ExportFormat, typer.Option(help="Of the files inside.")] = "csv",
    url: UrlOption = None,
) -> None:
    """Save a scenario's history in files that `algorank import` reads back."""
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InvalidInput(f"{path} exists, and an export overwrites nothing. Choose a new name.")
    with tempfile.TemporaryDirectory() as scratch:
        archive = Path(scratch, "export.zip")
        Client(url).export(scenario, archive, format=format)
        if path.suffix.lower() == ".zip":
            shutil.move(archive, path)
        else:
            shutil.unpack_archive(archive, path)
    console.print(f"Exported {scenario} to {path}", soft_wrap=True)


def _show(path: Path, report: ImportReport) -> None:
    verdict = "A dry run: nothing was stored." if report.dry_run else "Imported."
    console.print(f"{path}, read as {report.format}. {verdict}", soft_wrap=True)
    if report.dry_run:
        for role, source in report.understood.items():
            console.print(f"  {role}: {source}", soft_wrap=True)
        if report.preview:
            preview = Table(*report.preview[0], box=None)
            for row in report.preview:
                preview.add_row(*("" if cell is None else str(cell) for cell in row.values()))
            console.print(preview)
    for name in ("results", "datasets", "algorithms"):
        counts = ", ".join(f"{count:,} {kind}" for kind, count in getattr(report, name))
        console.print(f"  {name}: {counts}")
    warn(report.warnings)
