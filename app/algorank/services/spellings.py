"""New names that may be stored ones in another spelling, and so would split a history."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property

import pandas as pd

from algorank.errors import InvalidInput, quote_names
from algorank.formats.spellings import loosely
from algorank.services.named_rows import NamedRows

MOST_NAMED = 10


class Spellings:
    """Of a scenario's datasets, or its algorithms, as they were before the present write.

    If it `adopts`, it turns such names into the stored ones. Otherwise it only notes them.
    """

    def __init__(self, rows: NamedRows, noun: str, *, adopts: bool = False) -> None:
        self._noun, self._adopts = noun, adopts
        self._stored = rows.earlier_names()
        self._renamed = rows.renamed_since(0)
        self._lookalikes: dict[str, str] = {}
        self._former: dict[str, str] = {}

    def of(self, name: str) -> str:
        if name in self._stored or not self._stored:
            return name
        if similar := self._by_key.get(loosely(name)):
            if self._adopts and len(similar) > 1 and name not in self._renamed:
                raise InvalidInput(
                    f"The {self._noun} {name!r} could be any of {quote_names(similar)}. "
                    "Write it as one of them."
                )
            self._lookalikes[name] = self._renamed.get(name, similar[0])
        elif name in self._renamed:
            self._former[name] = self._renamed[name]
        stored = self._lookalikes.get(name) or self._former.get(name)
        return stored if stored and self._adopts else name

    def of_column(self, names: pd.Series) -> pd.Series:
        changed = {name: new for name in names.unique() if (new := self.of(name)) != name}
        return names.map(lambda name: changed.get(name, name)) if changed else names

    def lookalikes(self) -> list[str]:
        """A sentence on the names met so far, if there is anything to say."""
        return self._sentence("differ from stored ones only by case or spacing", self._lookalikes)

    def former_names(self) -> list[str]:
        return self._sentence("were changed here, and now come back as new ones", self._former)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        by_key = defaultdict(list)
        for name in sorted(self._stored):
            by_key[loosely(name)].append(name)
        return by_key

    def _sentence(self, finding: str, stored_as: Mapping[str, str]) -> list[str]:
        pairs = [f"{name!r} (stored as {stored!r})" for name, stored in stored_as.items()]
        rest = f" and {len(pairs) - MOST_NAMED:,} more" if len(pairs) > MOST_NAMED else ""
        listed = ", ".join(pairs[:MOST_NAMED]) + rest
        return [f"These {self._noun} names {finding}: {listed}."] if pairs else []


def doubts_about(added: set[str], rows: NamedRows, noun: str) -> list[str]:
    """Sentences on the names that a write has just added."""
    if not added:
        return []
    spellings = Spellings(rows, noun)
    for name in sorted(added):
        spellings.of(name)
    return spellings.lookalikes() + spellings.former_names()
