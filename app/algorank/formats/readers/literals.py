"""Values from the text that Python or JSON prints for them. Nothing is run."""

import ast
import json
import math
import re
from typing import Any

_LONGEST = 100_000
# Quoted text, which stays; or what is no Python, such as `<function f at 0x7f>` and ` at 0x7f`.
_QUOTED_OR_OPAQUE = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
    r"|<(?:[^<>]|<[^<>]*+>)*+>|\b\w++\(\w++\) at 0x[0-9A-Fa-f]++"
)
_STAND_IN = re.compile(r"__opaque(\d+)__")
_WORDS = {"true": True, "false": False, "null": None}
_NUMPY_WORDS = {"True_": True, "False_": False, "inf": "inf", "nan": "nan"}


def parse_parameters(text: str) -> dict[str, Any] | None:
    """A dict from its text, or None. `SVC(C=2)` as a value stays text."""
    value = parse_literal(text)
    return value if isinstance(value, dict) else None


def parse_literal(text: str) -> Any:
    """The JSON value, with lists for tuples; or the text itself if it cannot be read."""
    opaque: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if match[1]:
            return match[1]
        opaque.append(match[0])
        return f"__opaque{len(opaque) - 1}__"

    try:
        python = _QUOTED_OR_OPAQUE.sub(set_aside, text.strip()[:_LONGEST])
        value = _literal(ast.parse(python, mode="eval").body, opaque)
        json.dumps(value, ensure_ascii=False).encode()
    except (SyntaxError, ValueError, IndexError, RecursionError, MemoryError):
        return text
    return value


def _literal(node: ast.expr, opaque: list[str]) -> Any:
    match node:
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return {str(_literal(k, opaque)): _literal(v, opaque) for k, v in pairs if k}
        case ast.List(items) | ast.Tuple(items):
            return [_literal(item, opaque) for item in items]
        case ast.Call(ast.Attribute(ast.Name("np" | "numpy"), kind), [value]) if kind != "array":
            return _literal(value, opaque)
        case ast.Attribute(ast.Name("np" | "numpy"), word) if word in _NUMPY_WORDS:
            return _NUMPY_WORDS[word]
        case ast.Name(word) if word in _WORDS:
            return _WORDS[word]
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as n)) if abs(n) < math.inf:
            return -n
        case ast.Constant(float() as number):
            return number if math.isfinite(number) else str(number)
        case ast.Constant(int() | None as value):
            return value
        case ast.Constant(str() as text):
            return text.replace("\0", "")
    return _STAND_IN.sub(lambda match: opaque[int(match[1])], ast.unparse(node)).replace("\0", "")
