"""The score and the further metrics of a table's rows, for every reader of results."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pandas as pd

from algorank.contract.history import MAX_METRICS
from algorank.core.arrays import Floats
from algorank.core.goal import RUNTIME
from algorank.core.metrics import find_metric, identity
from algorank.errors import quote_names
from algorank.formats.readers.headers import without_prefix
from algorank.formats.readers.metrics import (
    Group,
    Measure,
    as_further,
    as_main,
    choose_main,
    group_measures,
    in_range,
)
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.score_cells import find_scores, holds_scores
from algorank.formats.tables.cells import find_numbers, is_prose, read_names
from algorank.formats.tables.table import Table
from algorank.records import RESULT_KEY, Direction, metric_column


def measure_column(
    table: Table,
    column: str,
    name: str | None = None,
    *,
    declared: bool = False,
    direction: Direction | None = None,
) -> Measure:
    samples = (_finite(table, cells[column]) for cells in _first_rows(table))
    sample = next(filter(len, samples), np.empty(0))
    return Measure(column, name or column, sample, declared, direction)


def measure_numbers(table: Table, columns: Iterable[str]) -> list[Measure]:
    """Of columns that may or may not be metrics, those that hold numbers."""
    numeric = [column for column in columns if holds_scores(table, column)]
    return [measure_column(table, column, without_prefix(column)) for column in numeric]


def measure_rows(
    roles: Roles, names: str, values: str, direction: Direction | None = None
) -> list[Measure]:
    """A measure for each metric that the column `names` mentions."""
    table, samples = roles.table, dict[str, Floats]()
    for cells in table.chunks():
        metrics = Rows(table, roles.source, cells).names(names, "metric")
        for name in metrics.cat.categories:
            if not len(samples.get(name, ())):
                samples[name] = _finite(table, cells[values][metrics == name])
    return [
        Measure(values, name, sample, True, direction, is_in_rows=True)
        for name, sample in samples.items()
    ]


def _first_rows(table: Table) -> Iterator[pd.DataFrame]:
    """The rest is read only for a column that the head leaves empty."""
    yield table.head
    yield from table.chunks()


def _finite(table: Table, cells: pd.Series) -> Floats:
    values = find_scores(table, cells)[0]
    return values[np.isfinite(values)]


class Scores:
    """Chooses among a table's measures, and reads those chosen with the scenario's signs.

    `metric_names` is the column that names each row's metric, if there is one.
    """

    def __init__(
        self,
        roles: Roles,
        measures: Sequence[Measure],
        metric_names: str | None = None,
        *,
        stated: str | None = None,
    ) -> None:
        table, source = self._table, self._source = roles.table, roles.source
        self.metric_names = metric_names
        stated = stated or source.options.score_column
        if column := stated and roles.called(stated):
            same = [measure for measure in measures if measure.column == column]
            measures = measures if same else [*measures, measure_column(table, column)]
            if any(measure.is_in_rows for measure in same):
                stated = None  # it names the column of all metrics, and none of them
        groups = group_measures(measures)
        main = choose_main(source, table.name, groups, stated)
        self.main = as_main(source, table.name, main) if main else []
        self.column = roles.take("score", main[0].column) if main else None
        if negated := [measure.label for measure in self.main if measure.sign < 0]:
            source.understood["sign"] = f"{quote_names(negated)} is negated to suit the scenario"
        self.further: dict[str, Group] = {}
        self._unkept: Group = []
        self._surplus: list[str] = []
        for group in groups:
            if group is not main and any(map(self._is_filled, group)):
                self._keep(group)
        self._report(roles)
        # Whether one result's metrics lie in several rows, which must then be read at once.
        self.merges = len({m.name for m in measures if m.is_in_rows}) > 1

    def _is_filled(self, measure: Measure) -> bool:
        """A column whose only cell is mistyped is read, so that the cell is named."""
        if len(measure.sample) or measure.is_in_rows:
            return True
        cells = self._table.head[measure.column]
        return bool(find_scores(self._table, cells)[1].any()) and not is_prose(cells.to_numpy())

    def _keep(self, group: Group) -> None:
        source = self._source
        if identity(group[0].name) == RUNTIME or group[0].column == source.understood.get(RUNTIME):
            return
        found = as_further(source, group)
        if found is None:
            self._unkept += [measure for measure in group if measure.is_declared]
            return
        name, direction, signed = found
        values = np.concatenate([each.sign * each.sample for each in signed])
        known = find_metric(name)
        if known and 2 * in_range(values, known).sum() < len(values):  # a `precision` of 16 bits
            source.leave_out(
                f"{self._table.name}: {group[0].label!r} is not kept as a metric, since "
                f"{known.name} lies from {known.low:g} to {known.high:g} and its numbers do not."
            )
        elif len({name, *source.metrics, *(source.options.metrics or {})}) > MAX_METRICS:
            self._surplus.append(name)
        elif name not in (source.options.metric or source.metric, *self.further):
            self.further[source.checked(name)] = signed
            source.metrics[name] = direction

    def _report(self, roles: Roles) -> None:
        source = self._source
        roles.taken.update(each.column for group in self.further.values() for each in group)
        if self.further:
            source.understood["metrics"] = quote_names(self.further, most=30)
        if self._surplus:
            source.leave_out(
                f"{self._table.name}: left out {quote_names(self._surplus)}, since a scenario has "
                f"at most {MAX_METRICS} further metrics. To choose them, set metrics."
            )
        if names := [measure.name for measure in self._unkept]:
            source.leave_out(
                f"{self._table.name}: left out {quote_names(names)}, since the name does not tell "
                f'the direction. To keep one, set metrics, as in {{"{names[0]}": "maximize"}}.'
            )

    def read(
        self, rows: Rows, tests: pd.DataFrame, status: str | None = None
    ) -> tuple[Rows, pd.DataFrame]:
        """The rows that are results, and their `tests` with a score, a status and the metrics."""
        found = tests.assign(score=np.nan, status=rows.statuses(status))
        for measure in reversed(self.main):
            is_own = self._is_of(rows, measure)
            own = rows if is_own.all() else Rows(rows.table, rows.source, rows.cells[is_own])
            outcomes = own.outcomes(measure.column, status)
            outcomes["score"] *= measure.sign
            if own is rows and len(self.main) == 1:  # as it mostly is, and much faster
                found = tests.assign(**outcomes)
                break
            is_said = outcomes["score"].notna() | (outcomes["status"] != "ok")
            for field, values in outcomes.items():
                found.loc[values.index[is_said], field] = values[is_said]
        for name, group in self.further.items():
            found[metric_column(name)] = self._read_further(rows, name, group, found["status"])
        if (is_absent := self._are_absent(rows, found)).any():
            return Rows(rows.table, rows.source, rows.cells[~is_absent]), found[~is_absent]
        return rows, found

    def _are_absent(self, rows: Rows, found: pd.DataFrame) -> np.ndarray:
        """A run that was measured only with metrics that are not kept is absent, not failed."""
        if not (self.metric_names or self._unkept):
            return np.zeros(len(found), bool)
        is_ok = (found["status"] == "ok").to_numpy()
        kept = found[["score", *map(metric_column, self.further)]]
        is_empty = kept.isna().to_numpy().all(axis=1)
        if self.metric_names:
            is_further = self._are_in_rows(rows, [m for g in self.further.values() for m in g])
            is_main = self._are_in_rows(rows, self.main)
            return is_empty & ~is_main & (is_ok | ~is_further)
        others = [find_numbers(rows.table, rows.cells[each.column])[0] for each in self._unkept]
        return is_ok & is_empty & np.isfinite(others).any(axis=0)

    def merge(self, rows: Rows, found: pd.DataFrame) -> pd.DataFrame:
        """One row for each result, where the file has one for each of a result's metrics."""
        if not (self.merges and self.metric_names):
            return found
        test = [name for name in [*RESULT_KEY, "run"] if name in found]
        metrics = read_names(rows.table, rows.cells[self.metric_names])
        ordered = found.assign(
            row=found.index,
            metric=metrics.to_numpy(),
            is_further=~self._are_in_rows(rows, self.main),
        )
        # A metric that is given twice for one test belongs to two runs.
        reruns = ordered.groupby([*test, "metric"], dropna=False, observed=True).cumcount()
        ordered = ordered.assign(rerun=reruns.to_numpy()).sort_values("is_further", kind="stable")
        by_run = ordered.groupby([*test, "rerun"], dropna=False, observed=True, sort=False)
        merged = by_run.first().reset_index().set_index("row").sort_index(kind="stable")
        return merged.rename_axis(None)[found.columns]

    def _read_further(self, rows: Rows, name: str, group: Group, statuses: pd.Series) -> pd.Series:
        values, known = pd.Series(np.nan, rows.cells.index), find_metric(name)
        for measure in group:
            cells = rows.cells[[measure.column]][self._is_of(rows, measure)]
            own = (
                measure.sign
                * Rows(rows.table, rows.source, cells).outcomes(measure.column)["score"]
            )
            own = own[np.isfinite(own)]
            if known and not rows.source.exported:
                is_faulty = ~in_range(own.to_numpy(), known) & (statuses[own.index] == "ok")
                problem = (
                    f"{{}} is no {known.name}, which lies from {known.low:g} to {known.high:g}."
                )
                rows.table.refuse(cells.loc[own.index, measure.column], is_faulty, problem)
            values = values.fillna(own)
        return values

    def _is_of(self, rows: Rows, measure: Measure) -> np.ndarray:
        if measure.is_in_rows:
            return self._are_in_rows(rows, [measure])
        return np.ones(len(rows.cells), bool)

    def _are_in_rows(self, rows: Rows, measures: Group) -> np.ndarray:
        names = read_names(rows.table, rows.cells[self.metric_names])
        return names.isin([each.name for each in measures if each.is_in_rows]).to_numpy()
