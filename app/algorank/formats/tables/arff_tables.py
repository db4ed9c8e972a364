"""ARFF, as Weka, OpenML and ASlib write it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

import arff
import pandas as pd

from algorank.errors import AlgorankError, InvalidInput
from algorank.formats.tables.table import CHUNK_CELLS, Chunks, Table
from algorank.formats.tables.text import open_text, read_lines, share_read

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
_LEVEL = re.compile(rf"{_QUOTED}|[^,\s][^,]*")


class _Lines:
    """Counts lines, and rewrites the declarations that liac-arff stumbles over."""

    def __init__(self, file: TextIO, name: str) -> None:
        self.number = 0
        self._lines = read_lines(file, name)

    def __iter__(self) -> Iterator[str]:
        in_header = True
        for line in self._lines:
            self.number += 1
            yield _declaration(line.strip()) if in_header else line
            in_header = in_header and not line.lstrip().lower().startswith("@data")


def read_arff(path: Path, name: str, encoding: str) -> Table:
    @contextmanager
    def opened() -> Iterator[tuple[dict[str, Any], _Lines, TextIO]]:
        with open_text(path, name, encoding) as file:
            lines = _Lines(file, name)
            try:
                yield arff.load(lines, return_type=arff.DENSE_GEN), lines, file
            except (AlgorankError, UnicodeError):
                raise
            except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
                cause = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
                raise InvalidInput(
                    f"{name}, row {lines.number}: it is not valid ARFF ({cause}). Each row needs "
                    "one value for each @attribute, of its type, and quoted if it has spaces."
                ) from None

    with opened() as (content, _, _):
        attributes = content["attributes"]

    def read() -> Chunks:
        with opened() as (content, lines, file):
            numbered = ((lines.number, row) for row in content["data"])
            while rows := dict(islice(numbered, max(1, CHUNK_CELLS // len(attributes)))):
                cells = zip(attributes, zip(*rows.values(), strict=True), strict=True)
                columns = {label: _typed(values, kind) for (label, kind), values in cells}
                yield pd.DataFrame(columns).set_axis(list(rows)), share_read(file, path)

    return Table(name, [label for label, _ in attributes], read, typed=True)


def _typed(values: tuple[Any, ...], kind: str | list[str]) -> pd.Series:
    if isinstance(kind, list):
        return pd.Series(values, dtype=pd.CategoricalDtype(list(dict.fromkeys(kind))))
    return pd.Series(values, dtype="str" if kind == "STRING" else "float64")


def _declaration(line: str) -> str:
    if line.lower().startswith("@relation"):
        return "@relation table"
    if not (match := _ATTRIBUTE.fullmatch(line)):
        return line
    label, kind = match.groups()
    if kind.startswith("{"):
        # Unquoted levels with spaces would take liac-arff's pattern exponential time to refuse.
        levels = [level.strip() for level in _LEVEL.findall(kind[1:].rpartition("}")[0])]
        quoted = [level if re.fullmatch(_QUOTED, level) else repr(level) for level in levels]
        return f"@attribute {label} {{{','.join(quoted)}}}"
    is_number = kind.lower().startswith(("numeric", "real", "integer"))
    return f"@attribute {label} {'numeric' if is_number else 'string'}"
