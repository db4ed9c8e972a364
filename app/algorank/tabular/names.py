"""Column names as text, and finding a name that is spelt a little differently."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence


def distinct_names(labels: Iterable[object]) -> list[str]:
    """As text, with repeats numbered as pandas does: `a`, `a.1`."""
    return number_repeats([str(label).strip() for label in labels])


def number_repeats(header: Sequence[str], blank: str = "") -> list[str]:
    """No name that is made up takes one of the header's. `blank` formats a blank's position."""
    reserved = set(header)
    repeats: Counter[str] = Counter()
    names: dict[str, None] = {}
    for position, cell in enumerate(header):
        name = stem = cell or blank.format(position)
        while name in names or (name != cell and name in reserved):
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        names[name] = None
    return list(names)


def find_names(names: Sequence[str], wanted: Sequence[str]) -> list[int | None]:
    """The position of each name, or of the only one that differs in letter case or spacing."""
    exact = {name: position for position, name in enumerate(names)}
    alike = defaultdict(list)
    if not exact.keys() >= set(wanted):
        for name in exact.keys() - set(wanted):
            alike[_folded(name)].append(exact[name])
    found = ([exact[name]] if name in exact else alike[_folded(name)] for name in wanted)
    return [positions[0] if len(positions) == 1 else None for positions in found]


def name_words(name: str) -> str:
    """`CustomerID` and `customer_id` both give `customer id`."""
    return " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()


def _folded(name: str) -> str:
    return re.sub(r"""[\s_"']+""", "", unicodedata.normalize("NFC", name)).casefold()
