"""MLflow's nested runs. A child is a fold or a rerun of its parent, or else a trial of its own."""

import re
from collections.abc import Sequence

import pandas as pd

from algorank.formats.readers.configurations import are_blank
from algorank.formats.readers.headers import key, without_prefix
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.runs import LOGGED_FAMILIES
from algorank.formats.tables.cells import read_labels, read_names, relabel

_FOLD_NAME = re.compile(r"(?i)(?:.*[^a-z])?(?:fold|split)[ _-]*(\d{1,6})")


def unnest(
    rows: Rows,
    roles: Roles,
    parameters: Sequence[str],
    score: str | None,
    dataset: str | None,
    fold: str | None,
) -> tuple[Rows, str | None]:
    """The runs that are results, each with the parameters that it ran with; and the folds."""
    table, source, cells = rows.table, rows.source, rows.cells.astype(object)
    run_id, parent_id = roles.called("run_id"), roles.called("tags.mlflow.parentRunId")
    if not (run_id and parent_id):
        return rows, fold
    ids, parents = (read_labels(table, cells[c]).astype(object) for c in (run_id, parent_id))
    is_child, run_name = parents.notna(), roles.called("tags.mlflow.runName")
    if fold is None and run_name:
        numbers = relabel(cells[run_name].where(is_child), _fold_in_name)
        if numbers.notna().any():
            fold = "fold in the run's name"
            cells[fold] = numbers.astype(object)
            source.understood["fold"] = f"{run_name} of child runs"
    is_fold = is_child & (read_labels(table, cells[fold]).notna() if fold else False)
    is_part = is_fold | (is_child & are_blank(rows, parameters))
    is_trial = is_child & ~is_part

    # A tuning run logs its winner's parameters, so a trial inherits only what says where it ran.
    heirs = dict.fromkeys(parameters, is_part)
    for column in parameters:
        if key(without_prefix(column)) in LOGGED_FAMILIES:
            has_own = read_names(table, cells[column]).notna() & is_trial
            heirs[column] = is_part | ~parents.isin(parents[has_own])
    heirs |= dict.fromkeys(filter(None, [dataset, fold]), is_child)
    if run_name in parameters:
        cells[run_name] = cells[run_name].mask(is_fold)
    row_of = pd.Series(cells.index, ids)[ids.notna().to_numpy() & ~ids.duplicated().to_numpy()]
    for column, is_heir in heirs.items():
        own = cells[column].where(read_names(table, cells[column]).notna())
        cells[column] = _inherited(
            own, parents.map(row_of).where(is_heir), source.limits.max_nesting
        )
    cells[run_id] = cells[run_id].mask(is_fold, parents)

    has_score = read_labels(table, cells[score]).notna() if score else is_child
    is_tuner = ids.isin(parents[is_trial & (has_score | ids.isin(parents[is_child]))])
    is_summary = ids.isin(parents[is_part & ~is_fold & has_score])
    is_group = is_tuner | is_summary | (ids.isin(parents[is_child]) & ~has_score)
    if count := (is_group & has_score).sum():
        source.leave_out(f"{table.name}: left out {count:,} runs that sum up their child runs.")
    is_step = is_part & ~is_fold & ~has_score  # such as one that only saves the model
    return Rows(table, source, cells[~(is_group | is_step)]), fold


def _inherited(values: pd.Series, parents: pd.Series, depth: int) -> pd.Series:
    """Each gap filled from the nearest ancestor. `parents` holds the labels of rows."""
    for _ in range(depth):
        filled = values.where(values.notna(), values.reindex(parents).to_numpy())
        if filled.count() == values.count():
            break
        values = filled
    return values


def _fold_in_name(name: str) -> str | None:
    match = _FOLD_NAME.fullmatch(name.strip())
    return match[1] if match else None
