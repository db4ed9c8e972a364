"""Weights & Biases: the CSV of a project's table of runs, or the frame that its API makes."""

import re

import pandas as pd

from algorank.core.metrics import usual_direction
from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers.headers import has_columns, key, suits
from algorank.formats.readers.literals import parse_parameters
from algorank.formats.readers.metrics import looks_like_score
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.runs import add_runs, usable_runs
from algorank.formats.readers.scores import Scores, measure_numbers
from algorank.formats.readers.summary_rows import whole_export
from algorank.formats.source import Source
from algorank.formats.tables.cells import holds_numbers, read_labels
from algorank.formats.tables.frames import frame_table
from algorank.formats.tables.table import Table

_BOOKKEEPING = re.compile(
    r"name|state|notes|user|tags|created|updated|endtime|runtime|sweep|id|group|jobtype|hostname"
    r"|description|commit|github|gpucount|gputype"
)
_PROGRESS = re.compile(r"(?i)_.*|(.*[/.])?(epoch|step|global_step)")


def is_wandb(table: Table) -> bool:
    is_own = any(has_columns(table, "State", name) for name in ("Created", "Sweep", "ID"))
    is_page = is_own and key(table.named[0]) == "name"
    return is_page or has_columns(table, "name", "config", "summary")


def read_wandb(table: Table, source: Source) -> None:
    is_page = not has_columns(table, "config", "summary")
    table = table if is_page else _unfolded(Rows(table, source, table.whole()))
    roles = Roles(table, source)
    status = roles.find("status", default="State")
    runtime = roles.find("runtime", default="Runtime") or roles.find("runtime", default="_runtime")
    stated_run = roles.stated("repetition")
    roles.taken.update(column for column in table.named if _BOOKKEEPING.fullmatch(key(column)))
    dataset, fold = roles.dataset(), roles.find("fold")
    columns = [column for column in roles.free if not suits(column, "repetition")]
    settings = [c for c in columns if c.startswith("config.") or c in (source.options.space or ())]
    logged = [c for c in columns if c not in settings and not _PROGRESS.fullmatch(c)]
    scores = Scores(roles, measure_numbers(table, logged))

    rows = whole_export(table, source)
    parameters = roles.stated_algorithm() or settings
    if not parameters and is_page:
        parameters = _parameters(rows, roles, columns)
    parameters = parameters or [roles.require("Name", "algorithm_columns")]
    rows = usable_runs(rows, parameters, dataset, status)
    tests = pd.DataFrame(
        {
            "dataset": rows.datasets(dataset),
            "runtime": rows.runtimes(runtime),
            "repetition": rows.repetitions(stated_run) if stated_run else _run_numbers(rows, roles),
            "fold": rows.folds(fold),
        }
    )
    add_runs(roles, scores, *scores.read(rows, tests, status), parameters)


def _unfolded(rows: Rows) -> Table:
    """A column for each key of the printed dicts `config` and `summary`."""
    table, cells = rows.table, rows.cells
    parts = []
    for column in table.named:
        if key(column) not in ("config", "summary"):
            parts.append(cells[[column]])
            continue
        texts = read_labels(table, cells[column]).astype(object).fillna("{}")
        dicts = texts.map(parse_parameters)
        table.refuse(texts, dicts.isna(), "{} is not a dict. Export the runs again.")
        part = pd.DataFrame([*dicts], cells.index, dtype=object)
        parts.append(part.add_prefix("config.") if key(column) == "config" else part)
    unfolded = frame_table(pd.concat(parts, axis=1).reset_index(drop=True), rows.source.options)
    unfolded.name = table.name
    return unfolded


def _parameters(rows: Rows, roles: Roles, columns: list[str]) -> list[str]:
    """The page does not mark them, but it lists a run's configuration before its summary."""
    table = rows.table

    def is_summary(column: str) -> bool:
        is_metric = looks_like_score(column) or usual_direction(column)
        is_logged = "/" in column or _PROGRESS.fullmatch(column) or column in roles.taken
        return bool(is_logged or (is_metric and holds_numbers(table, column)))

    columns = [column for column in columns if key(column) != "wandb"]
    first = next((at for at, column in enumerate(columns) if is_summary(column)), len(columns))
    later = [column for column in columns[first:] if not is_summary(column)]
    if doubtful := [c for c in later if read_labels(table, rows.cells[c]).nunique() > 1]:
        raise InvalidInput(
            f"{table.name}: it is not clear whether {quote_names(doubtful)} were set or measured. "
            "Set algorithm_columns to the parameters among "
            f"{quote_names([*columns[:first], *doubtful], most=30)}."
        )
    return columns[:first]


def _run_numbers(rows: Rows, roles: Roles) -> pd.Series | int:
    """People reuse names, so the time of its start is part of a run's id."""
    columns = list(filter(None, map(roles.called, ["Name", "Created", "_timestamp"])))
    rows.source.understood["repetition"] = ", ".join(columns)
    ids = pd.Series("run", rows.cells.index)
    for column in columns:
        ids += " " + rows.cells[column].astype("str").fillna("")
    return Rows(rows.table, rows.source, ids.to_frame("id")).repetitions("id")
