"""Reads the configuration that each row ran, and names its algorithm by it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from algorank.core.configuration import ADDRESS, Configuration, plain
from algorank.formats.readers.headers import key, suits, without_prefix
from algorank.formats.readers.literals import parse_literal, parse_parameters
from algorank.formats.readers.points import has_points, name_points
from algorank.formats.readers.rows import Rows
from algorank.formats.source import Source
from algorank.formats.tables.cells import find_numbers, read_labels
from algorank.formats.tables.table import free_arrow_memory

# Not `algorithm` or `solver`: those are parameters of many estimators.
FAMILIES = ("model", "modelname", "classifier", "regressor", "estimator", "learner")
_EXACT = 2**53  # below it, a float holds every whole number
_CONSTANTS = {"true": True, "false": False, "none": None}
_PRINTED_VALUE = re.compile(
    r"(?s)\(.*,.*\)|\(\)|\[.*\]|\{.*\}|(np|numpy)\.(True_|False_|\w+\(.*\))"
)
_NAMED_FUNCTION = re.compile(r"<function [\w.]+ at 0x\w+>")


def name_algorithms(rows: Rows, columns: Sequence[str], found: pd.DataFrame) -> pd.Series:
    """One column is the name itself. Of several, the first that names a model is the family.

    `found` has each row's dataset and status.
    """
    family = rows.source.options.family
    is_point = has_points(rows.source, map(without_prefix, columns))
    if len(columns) == 1 and not (family or is_point or _is_parameter(columns[0])):
        return rows.names(columns[0], "algorithm")
    family_column = None if family else next((c for c in columns if _names_family(rows, c)), None)
    parameters = [column for column in columns if column != family_column]
    return name_configurations(rows, parameters, family_column, found)


def name_configurations(
    rows: Rows, columns: Sequence[str], family_column: str | None, found: pd.DataFrame
) -> pd.Series:
    """Name each row by its values in `columns`, and describe the algorithms so named."""
    source, every = rows.source, [*filter(None, [family_column]), *columns]
    source.understood["algorithm"] = ", ".join(every)
    if has_points(source, map(without_prefix, every)):
        _, chosen, inverse = _read_configurations(rows, every, None)
        names = name_points(source, chosen, found.assign(point=inverse))
    else:
        families, chosen, inverse = _read_configurations(rows, columns, family_column)
        configurations = map(Configuration, families, chosen)
        names = [describe(source, each, _without_decimal_zeros(each)) for each in configurations]
    # As objects, the categories share the names with the records. As `str` they would copy them.
    merged, categories = pd.factorize(pd.Index(names, dtype=object))
    algorithms = pd.Series(pd.Categorical.from_codes(merged[inverse], categories), rows.cells.index)
    for column in every:
        _refuse_lookalikes(rows, column, found["dataset"], algorithms)
    return algorithms


def name_printed(
    rows: Rows, column: str, family_column: str | None, found: pd.DataFrame
) -> pd.Series | None:
    """As `name_configurations`, from a column of printed dicts. None if it holds anything else."""
    source = rows.source
    texts = read_labels(rows.table, rows.cells[column]).astype(object).fillna("{}")
    parsed = [parse_parameters(text) for text in texts]
    if None in parsed:
        return None
    source.understood["algorithm"] = ", ".join(filter(None, [family_column, column]))
    chosen = [plain(parameters) for parameters in parsed]
    stated = [source.options.family] * len(chosen)
    families = rows.names(family_column, "algorithm") if family_column else stated
    if has_points(source, {name for parameters in chosen for name in parameters}):
        if family_column:
            chosen = [{family_column: f} | own for f, own in zip(families, chosen, strict=True)]
        names = name_points(source, chosen, found.assign(point=range(len(chosen))))
    else:
        names = [describe(source, each) for each in map(Configuration.of, families, chosen)]
    algorithms = pd.Series(names, rows.cells.index, dtype="category")
    _refuse_lookalikes(rows, column, found["dataset"], algorithms)
    return algorithms


def find_family(rows: Rows, columns: Sequence[str], names: Sequence[str] = FAMILIES) -> str | None:
    """The parameter that says which estimator a run had, if every run has it."""
    called = (c for c in columns if key(without_prefix(c)) in names)
    full = (c for c in called if read_labels(rows.table, rows.cells[c]).notna().all())
    return None if rows.source.options.family else next(full, None)


def are_blank(rows: Rows, columns: Sequence[str]) -> pd.Series:
    is_blank = pd.Series(True, rows.cells.index)
    for column in columns:
        cells = rows.cells[column][is_blank]
        words = cells[np.isnan(find_numbers(rows.table, cells)[0])]  # numbers need no labels
        is_blank = read_labels(rows.table, words).isna().reindex(is_blank.index, fill_value=False)
    return is_blank


def _read_configurations(
    rows: Rows, columns: Sequence[str], family_column: str | None
) -> tuple[list[str | None], list[dict[str, Any]], np.ndarray]:
    """The distinct families and parameters, and each row's place among them."""
    bare = Counter(map(without_prefix, columns))  # `params.depth` is not `tags.depth`
    parts = {
        without_prefix(c) if bare[without_prefix(c)] == 1 else c: _read_values(rows, c)
        for c in columns
    }
    codes = [codes for codes, _ in parts.values()]
    families = [rows.source.options.family]
    family_codes = np.zeros(len(rows.cells), dtype=np.int8)
    if family_column:
        named = rows.names(family_column, "algorithm")
        families, family_codes = list(named.cat.categories), named.cat.codes.to_numpy()
    distinct, inverse = np.unique(np.stack([family_codes, *codes], 1), axis=0, return_inverse=True)
    free_arrow_memory()
    chosen = [
        {
            name: values[code]
            for (name, (_, values)), code in zip(parts.items(), own.tolist(), strict=True)
            if code >= 0
        }
        for own in distinct[:, 1:]
    ]
    return [plain(families[family]) for family in distinct[:, 0].tolist()], chosen, inverse


def describe(
    source: Source, configuration: Configuration, as_named: Configuration | None = None
) -> str:
    name = (as_named or configuration).name(source.limits.max_name_length)
    family = configuration.family or ""
    if configuration.parameters and all(f"{each}=" in family for each in configuration.parameters):
        name = family  # it lists them already
    source.describe_algorithm(
        name, family=configuration.family, parameters=configuration.parameters
    )
    return name


def _refuse_lookalikes(rows: Rows, column: str, datasets: pd.Series, algorithms: pd.Series) -> None:
    """Two lambdas differ only in their addresses, which no name keeps. So they would merge."""
    cells = rows.cells[column]
    if pd.api.types.is_numeric_dtype(cells):
        return
    texts = cells.astype("str")
    texts = texts[texts.str.contains(" at 0x", regex=False)]
    if len(texts):
        addresses = texts.map(lambda text: "".join(ADDRESS.findall(_NAMED_FUNCTION.sub("", text))))
        tests = addresses.groupby([datasets[texts.index], algorithms[texts.index]], observed=True)
        problem = (
            "{} differs from an earlier row of its dataset only in a memory address, so it is not "
            "clear whether they are one algorithm. Write a name for each object in its place, or "
            "set algorithm_columns without this column."
        )
        rows.table.refuse(texts, addresses != tests.transform("first"), problem)


def _without_decimal_zeros(configuration: Configuration) -> Configuration:
    """A column cannot tell 1 from 1.0, so a name must not depend on the rest of the column."""
    parameters = {
        name: int(value) if type(value) is float and value % 1 == 0 and abs(value) < 1e16 else value
        for name, value in configuration.parameters.items()
    }
    return Configuration(configuration.family, parameters)


def _is_parameter(column: str) -> bool:
    return column.lower().startswith("param") and not suits(column, "algorithm")


def _names_family(rows: Rows, column: str) -> bool:
    return suits(column, "algorithm") and bool(
        read_labels(rows.table, rows.cells[column]).notna().all()
    )


def _read_values(rows: Rows, column: str) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the column's distinct values, or -1; and those values."""
    cells = rows.cells[column]
    numbers, _ = find_numbers(rows.table, cells)
    if cells.dtype == object or pd.api.types.is_bool_dtype(cells):
        numbers[[isinstance(cell, bool | np.bool_) for cell in cells]] = np.nan
    finite = numbers[np.isfinite(numbers)]
    are_whole = bool((finite == np.floor(finite)).all() and (np.abs(finite) < _EXACT).all())
    is_number = np.abs(numbers) < _EXACT
    codes, distinct = pd.factorize(np.where(is_number, numbers + 0.0, np.nan))
    values: list[Any] = distinct.astype(int if are_whole else float).tolist()

    others = np.flatnonzero(~is_number)
    labels = read_labels(rows.table, cells.iloc[others])
    places = labels.cat.codes.to_numpy(np.int64)
    codes[others] = np.where(places < 0, -1, places + len(values))
    used, firsts = np.unique(places, return_index=True)
    large = numbers[others[firsts[used >= 0]]]
    values += map(_read_word, labels.cat.categories.tolist(), large.tolist())
    return codes.astype(np.int32), values


def _read_word(text: str, number: float) -> Any:
    """A cell that is no ordinary number."""
    if text.lower() in _CONSTANTS and text != "none":  # 'none' is a solver's word for it
        return _CONSTANTS[text.lower()]
    if math.isfinite(number):  # a float would lose the last digits of a seed
        return int(text) if re.fullmatch(r"-?[0-9]{1,40}", text) else number
    return plain(parse_literal(text) if _PRINTED_VALUE.fullmatch(text) else text)
