"""What an import or its dry run found, for the terminal."""

from collections.abc import Sequence
from typing import Any

from rich.table import Table

from algorank.cli.common import console, warn
from algorank.contract.jobs import Import


def show_import(name: str, job: Import) -> None:
    report = job.report
    assert report is not None
    verdict = "A dry run: nothing was stored." if report.dry_run else "Imported."
    console.print(f"{name}, read as {report.format}. {verdict}", soft_wrap=True)
    if report.dry_run:
        state = "exists, and would be added to" if report.scenario_existed else "would be created"
        console.print(f"  The scenario {job.scenario} {state}.", soft_wrap=True)
        for role, source in report.understood.items():
            console.print(f"  {role}: {source}", soft_wrap=True)
        _print_rows(report.preview)
    for kind in ("results", "datasets", "algorithms"):
        counts = [f"{count:,} {change}" for change, count in getattr(report, kind)]
        if kind == "results" and report.removed_results:
            counts.append(f"{report.removed_results:,} removed")
        console.print(f"  {kind}: {', '.join(counts)}")
    for replacement in report.replacements:
        console.print(f"    {replacement.place}: {replacement.change}", soft_wrap=True)
    if rest := report.results.replaced + report.removed_results - len(report.replacements):
        console.print(f"    and {rest:,} more")
    if not report.dry_run:
        console.print(f"  To take it back: algorank undo {job.id}", soft_wrap=True)
    warn(report.warnings)


def _print_rows(rows: Sequence[dict[str, Any]]) -> None:
    if not rows:
        return
    flat = [
        {k: v for k, v in row.items() if k != "metrics"} | row.get("metrics", {}) for row in rows
    ]
    columns = list({name: None for row in flat for name in row})
    table = Table(*columns, box=None)
    for row in flat:
        table.add_row(*("" if row.get(name) is None else str(row[name]) for name in columns))
    console.print(table)
