"""Column names as text, and finding a name that is spelt a little differently."""

import re
from collections.abc import Collection

import pandas as pd


def with_distinct_names(frame: pd.DataFrame) -> pd.DataFrame:
    """Name the columns with text, and number repeats as pandas does: `a`, `a.1`."""
    given = [str(label).strip() for label in frame.columns]
    reserved = set(given)
    names: dict[str, None] = {}
    for label in given:
        name, repeat = label, 0
        while name in names or (repeat and name in reserved):
            repeat += 1
            name = f"{label}.{repeat}"
        names[name] = None
    return frame.set_axis(list(names), axis="columns")


def find_name(names: Collection[str], wanted: str) -> str | None:
    """`wanted` itself, or else the only name that differs from it in letter case or spacing."""
    if wanted in names:
        return wanted
    alike = [name for name in names if _folded(name) == _folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def _folded(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()
