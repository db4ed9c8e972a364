"""Column names as text, and finding a name that is spelt a little differently."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence


def distinct_names(labels: Iterable[object]) -> list[str]:
    """As text, with repeats numbered as pandas does: `a`, `a.1`."""
    given = [str(label).strip() for label in labels]
    reserved = set(given)
    names: dict[str, None] = {}
    for label in given:
        name, repeat = label, 0
        while name in names or (repeat and name in reserved):
            repeat += 1
            name = f"{label}.{repeat}"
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


def _folded(name: str) -> str:
    return re.sub(r"""[\s_"']+""", "", unicodedata.normalize("NFC", name)).casefold()
