"""`algorank import` and `algorank export`."""

import inspect
import json
import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Any

import typer

from algorank.cli.common import (
    JsonOption,
    UrlOption,
    console,
    flag_for,
    job_progress,
    print_json,
    read_assignments,
    warn_if_no_worker,
)
from algorank.cli.import_report import show_import
from algorank.client import Client
from algorank.core.spaces.space import parse_space
from algorank.errors import InvalidInput, JobFailed
from algorank.formats.options import ExportFormat, ImportOptions
from algorank.formats.storages import is_storage_url, storage_name


def import_(
    scenario: str,
    paths: Annotated[
        list[str],
        typer.Argument(metavar="PATH...", help="Files, folders or Optuna storage URLs."),
    ],
    url: UrlOption = None,
    as_json: JsonOption = False,
    **options: Any,
) -> None:
    """Add past results to a scenario. --metric and --direction create it.

    Each path is imported whole or not at all, and importing it again changes nothing.
    --space takes a JSON file, or the word infer.
    """
    given = {name: value for name, value in options.items() if value}
    if given.get("space", "infer") != "infer":
        given["space"] = read_space(Path(given["space"]))
    if not given.get("metrics", "{").startswith("{"):
        given["metrics"] = read_assignments([given["metrics"]])
    for path in paths:
        if not (is_storage_url(path) or Path(path).exists()):
            raise typer.BadParameter(f"Path {path!r} does not exist.", param_hint="'PATH...'")
    warn_if_no_worker(url)
    client = Client(url)
    for path in paths:
        name = storage_name(path) if is_storage_url(path) else path  # a URL may hold a password
        try:
            with job_progress(f"Importing {Path(name).name}") as on_progress:
                job = client.import_file(scenario, path, on_progress=on_progress, **given)
        except JobFailed as error:
            raise JobFailed(f"Nothing of {name} was stored. {error}") from None
        assert job.report is not None
        if as_json:
            print_json(job.report.model_dump(mode="json") | {"id": str(job.id)})
        else:
            show_import(name, job)


def read_space(file: Path) -> dict[str, Any]:
    try:
        space = json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidInput(f"The search space in {file} is not valid JSON: {error}.") from None
    parse_space(space)
    return space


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
