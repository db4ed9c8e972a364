"""Finds the names of one import that differ only by case or spacing."""

import unicodedata
from collections.abc import Iterable

from algorank.errors import quote_names


def loosely(name: str) -> str:
    """What is left of a name without case and spacing."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


class Spellings:
    def __init__(self) -> None:
        self._names: dict[str, dict[str, None]] = {}  # by role, in the order of the files

    def note(self, role: str, names: Iterable[str]) -> None:
        self._names.setdefault(role, {}).update(dict.fromkeys(names))

    def warnings(self) -> list[str]:
        found = []
        for role, names in self._names.items():
            firsts: dict[str, str] = {}
            pairs = [(firsts.setdefault(loosely(name), name), name) for name in names]
            found += [
                f"The {role}s {quote_names(pair)} differ only by case or spacing, and count as "
                "two. If they are one, spell them alike."
                for pair in pairs
                if pair[0] != pair[1]
            ]
        return found
