"""ARFF, as Weka, OpenML and ASlib write it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TextIO

import arff
import pandas as pd

from algorank.errors import AlgorankError, InvalidInput
from algorank.formats.tables.table import CHUNK_CELLS, Chunks, Table
from algorank.formats.tables.text import TextFile

_ATTRIBUTE = re.compile(r"""\S+\s+('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s{]+)\s*(.*)""")


class _Decoder(arff.ArffDecoder):
    """liac-arff refuses Weka's own dates, ranges and tabs, cuts the decimals off an `integer`,
    and takes exponential time over a faulty list of levels. So declarations are read here."""

    @property
    def row(self) -> int:
        return self._current_line

    def _decode_relation(self, line: str) -> str:
        return line

    def _decode_attribute(self, line: str) -> tuple[str, str | list[str]]:
        if not (declared := _ATTRIBUTE.fullmatch(line)):
            raise arff.BadAttributeFormat
        label, kind = declared[1].strip("'\""), declared[2]
        if kind.startswith("{"):
            return label, list(arff._parse_values(kind[1:].rpartition("}")[0].strip()))
        is_number = kind.lower().startswith(("numeric", "real", "integer"))
        return label, "NUMERIC" if is_number else "STRING"


def read_arff(text: TextFile) -> Table:
    with _decoded(text) as (content, _, _):
        attributes = content["attributes"]

    def read() -> Chunks:
        with _decoded(text) as (content, decoder, file):
            numbered = ((decoder.row, row) for row in content["data"])
            while rows := dict(islice(numbered, max(1, CHUNK_CELLS // len(attributes)))):
                cells = zip(attributes, zip(*rows.values(), strict=True), strict=True)
                columns = {label: _typed(values, kind) for (label, kind), values in cells}
                yield pd.DataFrame(columns).set_axis(list(rows)), text.share_read(file)

    return Table(text.name, [label for label, _ in attributes], read, typed=True)


@contextmanager
def _decoded(text: TextFile) -> Iterator[tuple[dict[str, Any], _Decoder, TextIO]]:
    decoder = _Decoder()
    with text.open() as file:
        try:
            lines = (line.strip() for line in text.lines(file))
            yield decoder.decode(lines, return_type=arff.DENSE_GEN), decoder, file
        except (AlgorankError, UnicodeError):
            raise
        except (arff.ArffException, ValueError, IndexError, OverflowError) as error:
            cause = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", type(error).__name__).lower()
            raise InvalidInput(
                f"{text.name}, row {decoder.row}: it is not valid ARFF ({cause}). Each row needs "
                "one value for each @attribute, of its type, and quoted if it has spaces."
            ) from None


def _typed(values: tuple[Any, ...], kind: str | list[str]) -> pd.Series:
    if isinstance(kind, list):
        levels = [level for level in dict.fromkeys(kind) if level is not None]
        return pd.Series(values, dtype=pd.CategoricalDtype(levels))
    return pd.Series(values, dtype="str" if kind == "STRING" else "float64")
