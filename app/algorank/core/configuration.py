"""A configuration: a family and its parameters, with one key and one name however it is spelled."""

import ast
import hashlib
import json
import math
import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

import numpy as np

ADDRESS = re.compile(r" at 0x[0-9A-Fa-f]+(?=[>,)\]}]|$)")
_WRAPPED_LINE = re.compile(r",\n\s+")
_MAY_BE_LITERAL = re.compile(r"""None$|True$|False$|[-\d'"\[{]""")
_DIGEST_LENGTH = 12


@dataclass(frozen=True, eq=False)
class Configuration:
    """Equal, and of equal hash, where the keys are. Build one with `of`."""

    family: str | None
    parameters: dict[str, Any]  # JSON values

    @classmethod
    def of(cls, family: str | None, parameters: Mapping[str, Any]) -> Self:
        return cls(plain(family) or None, plain(parameters))

    @property
    def key(self) -> str:
        """Canonical JSON. Types count, as they do for estimators: 1, 1.0, True and "1" differ."""
        return json.dumps([self.family, self.parameters], sort_keys=True, separators=(",", ":"))

    def name(self, longest: int = sys.maxsize) -> str:
        """Such as `SVC(C=1, kernel=rbf)`. Other parameters always give another name.

        Stores match algorithms by name, so a change to this spelling splits users' histories.
        """
        listed = ", ".join(
            f"{name!r}={_spell(value)}" if "=" in name else f"{name}={_spell(value)}"
            for name, value in sorted(self.parameters.items())
        )
        family = self.family
        name = f"{family}({listed})" if family and listed else family or listed or "defaults"
        if len(name) <= longest:
            return name
        digest = hashlib.sha256(name.encode()).hexdigest()[:_DIGEST_LENGTH]
        return f"{name[: max(0, longest - _DIGEST_LENGTH - 1)]}…{digest}"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Configuration) and self.key == other.key

    def __hash__(self) -> int:
        return hash(self.key)


def plain(value: Any) -> Any:
    """The value as JSON can hold it. What JSON has no type for becomes the text that it prints as,
    without the memory address or the line breaks that would differ from one run to the next.
    """
    if isinstance(value, np.floating):
        value = float(str(value))  # a float32's 0.1 is 0.1
    elif isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value + 0.0 if math.isfinite(value) else str(value)
    if value is None or type(value) in (bool, int):
        return value
    if isinstance(value, Mapping):
        return {str(plain(name)): plain(inner) for name, inner in value.items()}
    if isinstance(value, list | tuple):
        return [plain(inner) for inner in value]
    text = value if isinstance(value, str) else repr(value)
    return _WRAPPED_LINE.sub(", ", ADDRESS.sub("", text))


def _spell(value: Any) -> str:
    return _spell_text(value) if isinstance(value, str) else repr(_in_order(value))


@lru_cache(maxsize=1024)
def _spell_text(text: str) -> str:
    """Bare, unless it could be taken for another type or for several parameters."""
    return repr(text) if _prints_another_value(text) or _spills_over(text) else text


def _prints_another_value(text: str) -> bool:
    try:
        return bool(_MAY_BE_LITERAL.match(text)) and repr(ast.literal_eval(text)) == text
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return False


def _spills_over(text: str) -> bool:
    """Whether it has `, name=` outside all brackets, or leaves one open."""
    depth, after_comma = 0, False
    for mark in re.findall(r"[()\[\]{}=]|, ", text):
        depth += (mark in "([{") - (mark in ")]}")
        after_comma |= depth <= 0 and mark == ", "
        if after_comma and depth <= 0 and mark == "=":
            return True
    return depth > 0


def _in_order(value: Any) -> Any:
    """Mappings sorted by key, and those of class labels by number: 2 comes before 10."""
    if isinstance(value, list):
        return [_in_order(inner) for inner in value]
    if isinstance(value, dict):
        names = sorted(value, key=lambda name: (len(name) if name.isdigit() else 0, name))
        return {name: _in_order(value[name]) for name in names}
    return value
