"""Finds the columns of a long table that together say which algorithm a row ran."""

import re
from collections.abc import Sequence

import pandas as pd

from algorank.core.metrics import usual_direction, words
from algorank.core.spaces.space import Categorical, parse_space
from algorank.errors import InvalidInput, quote_names
from algorank.formats.readers import configurations
from algorank.formats.readers.headers import key, suits, without_prefix
from algorank.formats.readers.points import has_points
from algorank.formats.readers.roles import Roles
from algorank.formats.readers.rows import Rows
from algorank.formats.readers.summaries import is_aside
from algorank.formats.readers.vocabulary import is_remark
from algorank.formats.tables.cells import read_names, read_numbers

_PARAMETER = re.compile(r"(?i)params?[._ ].|config[/.].")
_RUN_NAMES = ("name", "model_name", "model_id", "run_name")
_MODEL_TYPES = ("model_type", "algo")  # beside a name, as mljar and H2O have them
_NO_PARAMETERS = {"id", "note", "notes", "comment", "comments", "date", "datetime", "timestamp"}
_NO_PARAMETERS |= {"created", "host", "hostname", "user", "path", "url", "std", "sd", "rank"}


class Naming:
    """Make it before the other roles are found, and call `complete` after them."""

    def __init__(self, roles: Roles) -> None:
        self._roles, self._source = roles, roles.source
        self._stated = roles.stated_algorithm()
        self._label: str | None = None  # the algorithm's name or, with parameters, its family
        self._type: str | None = None
        self._parameters: list[str] = []
        self._printed: str | None = None  # a column of dicts
        if self._stated:
            return
        space = self._source.options.space
        is_inferred = space == "infer"
        if not is_inferred:
            self._take([c for c in roles.free if has_points(self._source, [without_prefix(c)])])
        plain = [c for c in roles.free if not _PARAMETER.match(c)]
        if any(suits(column, "algorithm") for column in plain):
            self._take([c for c in roles.free if c not in plain and suits(c, "algorithm")])
        name, kind = (self._first_of(names) for names in (_RUN_NAMES, _MODEL_TYPES))
        if name and kind and not self._first_of(["algorithm"]):
            self._label, self._type = roles.take("algorithm", name), roles.take("family", kind)
        elif is_inferred:  # `model` and `solver` are then parameters like any other
            self._label = self._first_of(["algorithm", *_RUN_NAMES])
            roles.taken.update(filter(None, [self._label]))
        else:
            self._label = roles.find("algorithm")
        has_parameters = self._parameters or is_inferred or any(map(_PARAMETER.match, roles.free))
        if not (self._label or has_parameters):
            raise roles.unclear("algorithm", roles.free)

    def _first_of(self, names: Sequence[str]) -> str | None:
        called = map(self._roles.called, names)
        return next((column for column in called if column in self._roles.free), None)

    def _take(self, columns: list[str]) -> None:
        self._parameters += [self._roles.take("algorithm", column) for column in columns]

    def take_prefixed(self) -> None:
        """Before the scores are found, since `params_loss` is none."""
        if not self._stated:
            self._take(list(filter(_PARAMETER.match, self._roles.free)))

    def complete(self, test: Sequence[str | None], has_reruns: bool) -> None:
        """`test` has the other columns that tell one result from another."""
        roles, source = self._roles, self._source
        if self._stated or source.exported:
            return
        self._printed = None if self._parameters else self._first_of(["params", "parameters"])
        roles.taken.update(filter(None, [self._printed]))
        settings = [column for column in roles.free if _may_be_parameter(column)]
        if source.options.space == "infer" and not (self._parameters or self._printed):
            self._take(settings)
        elif settings and not has_reruns:
            self._refuse_merging([*filter(None, test), *self.columns], settings)
        if not self.columns:
            raise roles.unclear("algorithm", roles.free)
        source.understood["algorithm"] = ", ".join(self.columns)

    @property
    def label(self) -> str | None:
        """The column that names every row's algorithm by itself, if one does."""
        (only, *others) = self.columns
        return (
            None if others or self._parameters or self._printed or _PARAMETER.match(only) else only
        )

    @property
    def columns(self) -> list[str]:
        return self._stated or [*filter(None, [self._label, self._printed]), *self._parameters]

    @property
    def has_points(self) -> bool:
        """If so, all rows are named at once."""
        if self._printed:
            return self._source.options.space is not None
        columns = self._stated or self._parameters
        return bool(columns) and has_points(self._source, map(without_prefix, columns))

    def _refuse_merging(self, test: list[str], settings: list[str]) -> None:
        """Two runs of one model are reruns only if nothing else in their rows tells them apart."""
        table = self._roles.table
        repeated = table.head[table.head.duplicated(test, keep=False)]
        counts = repeated.groupby(test, dropna=False)[settings].nunique(dropna=False)
        if differing := [column for column in settings if (counts[column] > 1).any()]:
            raise InvalidInput(
                f"{table.name} has rows of one dataset and algorithm that differ in "
                f"{quote_names(differing)}. Set algorithm_columns to "
                f"{quote_names([*self.columns, *differing], most=30)} to keep them apart, or to "
                f"{quote_names(self.columns, most=30)} if they are reruns."
            )

    def read(self, rows: Rows, found: pd.DataFrame) -> pd.Series:
        """`found` has each row's dataset and status."""
        if self._stated:
            return configurations.name_algorithms(rows, self._stated, found)
        if self._printed:
            names = configurations.name_printed(rows, self._printed, self._label, found)
            if names is not None:
                return names
            return configurations.name_configurations(rows, [self._printed], self._label, found)
        if self.has_points:
            self._check_numbers(rows)
            label = self._label if self._label and self._tells_points_apart(rows) else None
            return configurations.name_configurations(rows, self._parameters, label, found)
        if self._parameters:
            label, parameters = self._label, self._parameters
            family = label or configurations.find_family(rows, parameters)
            others = [column for column in parameters if column != family]
            return configurations.name_configurations(rows, others, family, found)
        assert self._label is not None
        names = configurations.name_algorithms(rows, [self._label], found)
        if self._type:
            types = read_names(rows.table, rows.cells[self._type]).dropna()
            for name, family in dict(zip(names[types.index], types, strict=True)).items():
                self._source.describe_algorithm(name, family=self._source.checked(family))
        return names

    def _check_numbers(self, rows: Rows) -> None:
        if isinstance(stated := self._source.options.space, dict):
            space = parse_space(stated).root
            numeric = {key(name) for name in space if not isinstance(space[name], Categorical)}
            for column in self._parameters:
                if key(without_prefix(column)) in numeric:
                    read_numbers(rows.table, rows.cells[column])

    def _tells_points_apart(self, rows: Rows) -> bool:
        """Whether the label is one more parameter, and not just a name for each point."""
        labels = read_names(rows.table, rows.cells[self._label])
        points = rows.cells.groupby(self._parameters, dropna=False).ngroup()
        if labels.nunique() < 2:
            return False
        is_shared = points.groupby(labels).nunique().max() > 1
        return bool(is_shared or configurations.are_blank(rows, self._parameters).any())


def _may_be_parameter(column: str) -> bool:
    is_bookkeeping = _NO_PARAMETERS.intersection(words(column)) or is_remark(column)
    return not (is_bookkeeping or is_aside(column) or usual_direction(column))
