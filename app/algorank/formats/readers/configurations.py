"""Names an algorithm by its family and parameters, such as `SVC(C=1, kernel=rbf)`."""

import ast
import hashlib
import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from algorank.formats.readers.headers import suits, without_prefix
from algorank.formats.readers.rows import Rows
from algorank.formats.source import Source
from algorank.formats.tables.cells import as_text, read_labels
from algorank.tabular.numbers import parse_numbers

_CONSTANTS = {"true": True, "false": False, "none": None}
_LONGEST_LITERAL = 100_000


def name_algorithms(rows: Rows, columns: Sequence[str]) -> pd.Series:
    """One column is the name itself. Of several, the first that names a model is the family."""
    family = rows.source.options.family
    if len(columns) == 1 and not family and not _is_parameter(columns[0]):
        return rows.names(columns[0], "algorithm")
    family_column = None if family else next((c for c in columns if _names_family(rows, c)), None)
    return name_configurations(rows, [c for c in columns if c != family_column], family_column)


def name_configurations(rows: Rows, columns: Sequence[str], family_column: str | None) -> pd.Series:
    """Name each row by its values in `columns`, and describe the algorithms so named."""
    parts = {without_prefix(column): _read_values(rows, column) for column in columns}
    codes = [codes for codes, _ in parts.values()]
    families = [rows.source.options.family]
    family_codes = np.zeros(len(rows.cells), dtype=int)
    if family_column:
        named = rows.names(family_column, "algorithm")
        families, family_codes = list(named.cat.categories), named.cat.codes.to_numpy()
    distinct, inverse = np.unique(np.stack([family_codes, *codes], 1), axis=0, return_inverse=True)
    names = []
    for family, *chosen in distinct.tolist():
        given = zip(parts.items(), chosen, strict=True)
        parameters = {name: values[code] for (name, (_, values)), code in given if code >= 0}
        # A column cannot tell 1 from 1.0, so neither does the name.
        spelled = {name: as_text(value) for name, value in parameters.items()}
        names.append(describe(rows.source, families[family], parameters, spelled))
    return pd.Series(np.array(names, dtype=object)[inverse], rows.cells.index, dtype="category")


def describe(
    source: Source, family: str | None, parameters: dict[str, Any], spelled: Mapping[str, object]
) -> str:
    listed = ", ".join(f"{name}={spelled[name]}" for name in sorted(spelled))
    name = f"{family}({listed})" if family and listed else family or listed or "defaults"
    if len(name) > (most := source.limits.max_name_length):
        name = f"{name[: max(0, most - 13)]}…{hashlib.sha256(name.encode()).hexdigest()[:12]}"
    source.checked(name)
    source.describe_algorithm(name, family=family, parameters=parameters)
    return name


def parse_parameters(text: str) -> dict[str, Any] | None:
    """A dict from its JSON or Python text. Nothing is run: `SVC(C=2)` stays text."""
    try:
        tree = ast.parse(text.strip()[:_LONGEST_LITERAL], mode="eval").body
        parameters = _literal(tree)
        json.dumps(parameters, ensure_ascii=False).encode()
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return parameters if isinstance(parameters, dict) else None


def _literal(node: ast.expr) -> Any:
    match node:
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return {str(_literal(name)): _literal(value) for name, value in pairs if name}
        case ast.List(items) | ast.Tuple(items):
            return [_literal(item) for item in items]
        case ast.Call(ast.Attribute(ast.Name("np" | "numpy"), kind), [value]) if kind != "array":
            return _literal(value)
        case ast.Name("true" | "false" | "null" as word):
            return json.loads(word)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as n)) if math.isfinite(n):
            return -n
        case ast.Constant(float() as number):
            return number if math.isfinite(number) else str(number)
        case ast.Constant(int() | None as value):
            return value
        case ast.Constant(str() as text):
            return text.replace("\0", "")
    return ast.unparse(node)


def _is_parameter(column: str) -> bool:
    return column.lower().startswith("param") and not suits(column, "algorithm")


def _names_family(rows: Rows, column: str) -> bool:
    return suits(column, "algorithm") and bool(
        read_labels(rows.table, rows.cells[column]).notna().all()
    )


def _read_values(rows: Rows, column: str) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among the column's distinct values, or -1; and those values."""
    cells = rows.cells[column]
    labels = read_labels(rows.table, cells)
    codes = labels.cat.codes.to_numpy()
    used, firsts = np.unique(codes, return_index=True)
    numbers, _ = parse_numbers(cells.iloc[firsts[used >= 0]], rows.table.decimal)
    finite = numbers[np.isfinite(numbers)]
    are_whole = bool((finite == np.floor(finite)).all() and (np.abs(finite) < 2**53).all())
    values: list[Any] = []
    for text, number in zip(labels.cat.categories, numbers.tolist(), strict=True):
        if text.lower() in _CONSTANTS and text != "none":  # 'none' is a solver's word for it
            values.append(_CONSTANTS[text.lower()])
        elif math.isfinite(number):
            values.append(int(number) if are_whole else number)
        else:
            values.append(text)
    return codes, values
