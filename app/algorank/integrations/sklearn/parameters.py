"""Gives stored parameters back the types that JSON took from them.

A history keeps a tuple as a list, a dict's keys as text, and anything else as it prints. Such text
is parsed and never run, and names only what the estimator holds or the allow-list has.
"""

import ast
import contextlib
import inspect
import pkgutil
import re
from collections.abc import Collection, Mapping
from math import inf, nan
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils._param_validation import InvalidParameterError, validate_parameter_constraints

from algorank.errors import InvalidInput
from algorank.runner.estimators import ALLOWED, check_settable, construct, load_class

_NUMBERS = {"inf": inf, "-inf": -inf, "nan": nan}
_NUMPY_WORDS = {**_NUMBERS, "True_": True, "False_": False}
_NO_STEP = ("passthrough", "drop")
_PRINTED = re.compile(r"(?s)[A-Z]\w*\((?:\w+=.*)?\)|(?:array|np\.\w+)\(.*\)|np\.(?:True|False)_")
_CONTAINER = re.compile(r"(?s)\(.*,.*\)|\[.*\]|\{.*\}")
_REFERENCE = re.compile(r"<(?:function|class|ufunc) '?(?:[\w.<>]*\.)?(\w+)'?(?: at 0x\w+)?>")
_OPAQUE = re.compile(r"<(?:function|class|ufunc|bound method|[\w.]+ object)\b.*>|.* at 0x\w+")
_NUMBER_KEY = re.compile(r"-?(?:0|[1-9][0-9]{0,17})(?:\.[0-9]+)?|True|False")


class StoredParameters:
    """For one estimator. `labels` are its classes, whose text stays text as a key."""

    def __init__(self, estimator: Any, allow: Collection[str], labels: Collection[Any]) -> None:
        self._estimator, self._labels = estimator, set(labels)
        self._paths = {path.rpartition(".")[2]: path for path in [*ALLOWED, *allow]}
        self._held = {each.__name__: each for each in named_parts(estimator)}

    def restore(self, stored: Mapping[str, Any]) -> dict[str, Any]:
        """Raises `InvalidInput` if they must not or cannot be set on the estimator."""
        estimator, restored = clone(self._estimator), {}
        for name in sorted(stored, key=lambda name: name.count("__")):  # a step before its own
            check_settable(name)
            try:
                restored[name] = self._typed(stored[name], _Parameter(estimator, name))
                estimator.set_params(**{name: clone(restored[name], safe=False)})
            except (AttributeError, ImportError, RecursionError, TypeError, ValueError) as error:
                raise InvalidInput(f"Cannot set {name!r}: {error}") from None
        return {name: restored[name] for name in stored}

    def _typed(self, value: Any, parameter: "_Parameter") -> Any:
        if isinstance(value, str) and parameter.takes_as_text(value):
            return value
        if isinstance(value, str) and _CONTAINER.fullmatch(value):
            with contextlib.suppress(InvalidInput):  # then it is text after all
                return self._parse(value)
        readings = [self._revive(value)]
        if isinstance(value, list):
            readings.insert(0 if parameter.prefers_tuple(readings[0]) else 1, tuple(readings[0]))
        elif isinstance(value, float) and value.is_integer():
            readings.append(int(value))
        return next(filter(parameter.accepts, readings), readings[0])

    def _revive(self, value: Any) -> Any:
        if isinstance(value, list):
            are_words = all(
                isinstance(item, str) and item.isalpha() for item in value
            )  # as "nan" is
            return value if are_words else [_as_step(self._revive(item)) for item in value]
        if isinstance(value, dict):
            are_numbers = all(_NUMBER_KEY.fullmatch(k) and k not in self._labels for k in value)
            keys = map(ast.literal_eval, value) if are_numbers else value
            return dict(zip(keys, map(self._revive, value.values()), strict=True))
        if isinstance(value, str) and (_PRINTED.fullmatch(value) or _OPAQUE.fullmatch(value)):
            return self._parse(value)
        return _NUMBERS.get(value, value) if isinstance(value, str) else value

    def _parse(self, text: str) -> Any:
        try:
            python = _REFERENCE.sub(lambda match: match[1], text)
            return self._build(ast.parse(python, mode="eval").body)
        except (SyntaxError, MemoryError):
            raise InvalidInput(f"{text[:200]} cannot be rebuilt from how it prints.") from None

    def _build(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value) if value is not ...:  # which marks a shortened text
                return value
            case ast.UnaryOp(ast.USub(), operand):
                return -self._build(operand)
            case ast.Tuple(items):
                return tuple(map(self._build, items))
            case ast.List(items):
                return list(map(self._build, items))
            case ast.Dict(keys, values) if None not in keys:
                pairs = zip(filter(None, keys), values, strict=True)
                return {self._build(key): self._build(value) for key, value in pairs}
            case ast.Name(word) | ast.Attribute(ast.Name("np"), word) if word in _NUMPY_WORDS:
                return _NUMPY_WORDS[word]
            case ast.Name(name):
                return self._held.get(name) or pkgutil.resolve_name(self._path(name))
            case ast.Call(ast.Name("array"), [items]):
                return np.array(self._build(items))
            case ast.Call(ast.Attribute(ast.Name("np"), kind), [item]) if (
                kind in np.sctypeDict or kind == "str_"
            ):
                return self._build(item)
            case ast.Call(ast.Name(name), [], keywords):
                return construct(
                    self._class(name), {str(k.arg): self._build(k.value) for k in keywords}
                )
        raise SyntaxError

    def _class(self, name: str) -> type:
        held = self._held.get(name)
        if isinstance(held, type) and hasattr(held, "get_params"):
            return held
        return load_class(self._path(name), self._paths.values())

    def _path(self, name: str) -> str:
        if name not in self._paths:
            raise InvalidInput(
                f"{name} is not on the allow-list. If you trust it, add its full name to `allow`."
            )
        return self._paths[name]


class _Parameter:
    """What an estimator tells of the type of one of its parameters."""

    def __init__(self, estimator: Any, name: str) -> None:
        path, _, self._name = name.rpartition("__")
        values = estimator.get_params()
        owner = values.get(path) if path else estimator
        declared = inspect.signature(type(owner).__init__).parameters.get(self._name)
        self._examples = [values.get(name), declared.default if declared else None]
        self._constraints = getattr(owner, "_parameter_constraints", {}).get(self._name)

    def accepts(self, value: Any) -> bool:
        constraints = {self._name: self._constraints or "no_validation"}
        try:
            validate_parameter_constraints(constraints, {self._name: value}, "")
        except InvalidParameterError:
            return False
        return True

    def takes_as_text(self, text: str) -> bool:
        """Such as a regular expression in brackets, or the word "nan"."""
        if _OPAQUE.fullmatch(text):
            return False
        if isinstance(self._constraints, list) and text not in _NUMBERS:
            return self.accepts(text)
        return (
            isinstance(self._examples[0], str)
            and self._examples[0] not in _NO_STEP
            and (self.accepts(text))
        )

    def prefers_tuple(self, items: list[Any]) -> bool:
        """With no other sign, numbers are a shape or a range, and anything else is a list."""
        for example in self._examples:
            if isinstance(example, list | tuple):
                return isinstance(example, tuple)
        are_numbers = all(isinstance(item, Real) for item in items)
        return are_numbers and self._constraints is None


def named_parts(estimator: Any) -> list[Any]:
    """The classes and functions that an estimator is made of."""
    values = [estimator, *estimator.get_params().values()]
    parts = (type(v) if hasattr(v, "get_params") and not isinstance(v, type) else v for v in values)
    return [part for part in parts if callable(part) and hasattr(part, "__name__")]


def _as_step(item: Any) -> Any:
    """A name with its estimator is a tuple, in a pipeline and in any other composite."""
    if not (isinstance(item, list) and len(item) > 1 and isinstance(item[0], str)):
        return item
    is_step = hasattr(item[1], "get_params") or (isinstance(item[1], str) and item[1] in _NO_STEP)
    return tuple(item) if is_step else item
