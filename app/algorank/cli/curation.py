"""The commands that keep a history right: settings, renames, retirement, corrections and undo."""

from pathlib import Path
from typing import Annotated
from uuid import UUID

import typer
from rich.table import Table

from algorank.cli.common import JsonOption, UrlOption, console, print_json, read_assignments, warn
from algorank.cli.history import read_space
from algorank.client import Client
from algorank.errors import InvalidInput
from algorank.interface.bodies import given


def scenario(
    name: str,
    metric: Annotated[str | None, typer.Option(help="The main one.")] = None,
    direction: Annotated[str | None, typer.Option(help="maximize or minimize.")] = None,
    metrics: Annotated[
        list[str] | None, typer.Option(metavar="NAME=DIRECTION", help="A further metric to add.")
    ] = None,
    space: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="A search space, as JSON.")
    ] = None,
    url: UrlOption = None,
) -> None:
    """Print a scenario's settings as JSON, after creating or changing it as the flags say."""
    client = Client(url)
    if not (metric or direction or metrics or space):
        print_json(client.scenario(name).model_dump(mode="json"), indent=2)
        return
    if not (metric and direction):
        stored = client.scenario(name)
        metric, direction = metric or stored.metric, direction or stored.direction
    changed = client.create_scenario(
        name,
        metric=metric,
        direction=direction,
        metrics=read_assignments(metrics or []),
        space=read_space(space) if space else None,
    )
    print_json(changed.model_dump(mode="json"), indent=2)


def rename(
    scenario: str,
    name: str,
    new_name: str,
    dataset: Annotated[bool, typer.Option("--dataset", help="The name is a dataset's.")] = False,
    url: UrlOption = None,
) -> None:
    """Rename an algorithm or a dataset. If the new name is taken, the two are merged."""
    client = Client(url)
    change = client.rename_datasets if dataset else client.rename_algorithms
    is_merged = change(scenario, {name: new_name}).merged
    verb, preposition = ("Merged", "into") if is_merged else ("Renamed", "to")
    console.print(f"{verb} {name} {preposition} {new_name}", soft_wrap=True)


def retire(
    scenario: str,
    algorithms: list[str],
    reinstate: Annotated[bool, typer.Option("--reinstate", help="Bring them back.")] = False,
    url: UrlOption = None,
) -> None:
    """Stop ranking and proposing algorithms. Their results stay."""
    done = Client(url).retire_algorithms(scenario, algorithms, retired=not reinstate)
    console.print(f"Reinstated {done.reinstated}" if reinstate else f"Retired {done.retired}")


def correct(
    scenario: str,
    dataset: str,
    algorithm: str,
    score: float | None = None,
    runtime: Annotated[float | None, typer.Option(help="In seconds.")] = None,
    status: Annotated[str | None, typer.Option(help="Such as ok, timeout or crash.")] = None,
    metrics: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A further metric.")
    ] = None,
    note: Annotated[str | None, typer.Option(help="Free text. An empty one removes it.")] = None,
    repetition: Annotated[int, typer.Option(help="Of the result to change.")] = 1,
    fold: Annotated[int | None, typer.Option(help="Of the result to change.")] = None,
    sample_size: Annotated[int | None, typer.Option(help="Of the result to change.")] = None,
    url: UrlOption = None,
) -> None:
    """Change some fields of a stored result, and keep the others."""
    further = read_assignments(metrics) if metrics else None
    fields = given(score=score, runtime=runtime, status=status, metrics=further, note=note)
    if not fields:
        raise InvalidInput("Say what to change: --score, --runtime, --status, --metrics or --note.")
    key = given(dataset=dataset, algorithm=algorithm, repetition=repetition)
    key |= given(fold=fold, sample_size=sample_size)
    written = Client(url).edit_results(scenario, [key | fields])
    console.print("Corrected." if written.replaced else "It had those values already.")
    warn(written.warnings)


def imports(scenario: str, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """List a scenario's imports, newest first: who made each, and what it did to the results."""
    jobs = list(Client(url).imports(scenario))
    if as_json:
        print_json([job.model_dump(mode="json") for job in jobs])
        return
    table = Table(box=None)
    table.add_column("import", min_width=36)
    for title in ("file", "by", "when (UTC)", "results"):
        table.add_column(title, overflow="fold")
    for job in jobs:
        outcome: str = job.status
        if report := job.report:
            counts = (report.results.added, report.results.replaced, report.removed_results)
            outcome = "{:,} added, {:,} replaced, {:,} removed".format(*counts)
            outcome = (
                "dry run" if report.dry_run else f"undone: {outcome}" if job.undone_at else outcome
            )
        when = f"{job.created_at:%Y-%m-%d %H:%M}"
        table.add_row(str(job.id), job.filename, job.created_by or "", when, outcome)
    console.print(table)


def undo(
    import_id: Annotated[UUID, typer.Argument(metavar="IMPORT", help="`imports` lists the ids.")],
    url: UrlOption = None,
) -> None:
    """Restore what an import replaced, and remove what it added."""
    job = Client(url).undo_import(import_id)
    console.print(f"Undid the import of {job.filename} into {job.scenario}", soft_wrap=True)
