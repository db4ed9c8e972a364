"""ARFF files as ASlib has them: a name and a repetition, then the values."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import arff

Attributes = Mapping[str, str | Sequence[str]]  # the type of each, or its levels


def write_numbers(
    path: Path, key: str, values: Mapping[str, Mapping[str, float | None]]
) -> list[str]:
    """Returns the names of the attributes."""
    names = list({name: None for row in values.values() for name in row})
    attributes = attribute_names(names, [key, "repetition"])
    rows = ((label, 1, *map(row.get, names)) for label, row in values.items())
    write_arff(path, key, dict.fromkeys(attributes, "NUMERIC"), rows)
    return attributes


def attribute_names(names: Iterable[str], reserved: list[str]) -> list[str]:
    """ARFF readers do not undo escapes in the name of an attribute, so it must need none."""
    used = set(reserved)
    distinct = []
    for name in names:
        safe = re.sub(r"""[\x00-\x1f'"\\]|[^\S ]""", "_", name).strip() or "_"
        while safe.lower() in used or safe in used:
            safe += "_"
        used.add(safe)
        distinct.append(safe)
    return distinct


def write_arff(path: Path, key: str, attributes: Attributes, rows: Iterable[Sequence]) -> None:
    with open_arff(path, key, attributes) as file:
        write_rows(file, rows)


@contextmanager
def open_arff(path: Path, key: str, attributes: Attributes) -> Iterator[TextIO]:
    """A file that has its header, and is ready for rows."""
    declared = [(key, "STRING"), ("repetition", "NUMERIC"), *attributes.items()]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(arff.dumps({"relation": path.stem, "attributes": declared}))
        yield file


def write_rows(file: TextIO, rows: Iterable[Sequence]) -> None:
    file.writelines(",".join(map(_value, row)) + "\n" for row in rows)


def _value(cell: str | float | None) -> str:
    if isinstance(cell, str):
        encoded = str(arff.encode_string(cell))
        # liac-arff leaves `?` and braces bare, though they mean a missing value and a sparse row.
        return f"'{cell}'" if encoded == cell and re.search(r"[?{}]|^[@=+-]", cell) else encoded
    if cell is None or cell != cell:
        return "?"
    return str(int(cell)) if isinstance(cell, int) else repr(float(cell))
