"""What a user can paste to run an algorithm of a ranking: a command, or Python code.

Names and descriptions come from a history, which is not trusted. So a snippet holds them only as
quoted values, and calls only the public classes of a few libraries.
"""

import keyword
import re
import shlex
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pprint import pformat
from typing import Any

from algorank.errors import InvalidInput
from algorank.runner.description import Description, parse_description

SECONDS = 60
_LIBRARIES = r"sklearn\.[a-z][a-z_]*|algorank\.runner\.learners|catboost|lightgbm|xgboost"
_KNOWN_CLASS = re.compile(rf"({_LIBRARIES})\.([A-Z][A-Za-z0-9]*)")
_DEEPEST = 20


def search_command(file: str, target: str, **flags: object) -> str:
    """`algorank search`, with those of the `flags` that have a value. A list repeats its flag."""
    words = ["algorank", "search", f"./{file}" if file.startswith("-") else file]
    for name, value in {"target": target, "seconds": SECONDS, **flags}.items():
        for each in value if isinstance(value, list) else [value]:
            words += [] if each is None else [f"--{name.replace('_', '-')}", str(each)]
    return shlex.join(words)


def python_code(estimator: Mapping[str, Any] | None, parameters: Mapping[str, Any]) -> str | None:
    """A scikit-learn pipeline, or else just the parameters, or None if there is only a name."""
    if estimator:
        with suppress(InvalidInput):
            return _Script().of(parse_description(estimator))
    return f"parameters = {pformat(dict(parameters), sort_dicts=False)}" if parameters else None


class _Script:
    def __init__(self) -> None:
        self._imports: dict[str, set[str]] = defaultdict(set)

    def of(self, description: Description) -> str:
        model = self._call(description.class_name, description.params, depth=0)
        numbers, levels = self._numbers(description), self._levels(description)
        self._imports["sklearn.compose"] |= {"make_column_selector", "make_column_transformer"}
        self._imports["sklearn.pipeline"].add("make_pipeline")
        lines = [
            *(f"from {m} import {', '.join(sorted(n))}" for m, n in sorted(self._imports.items())),
            "",
            f"numbers = {numbers}",
            f"levels = {levels}",
            'is_number = make_column_selector(dtype_include="number")',
            "columns = make_column_transformer((numbers, is_number), remainder=levels)",
            f"model = make_pipeline(columns, {model})",
            "model.fit(X, y)  # X is a DataFrame of the predictors, and y the target",
        ]
        if description.tune:
            lines.append(
                f"# Its past results had these tuned: {list(description.tune.ranges.root)}"
            )
        return "\n".join(lines)

    def _numbers(self, description: Description) -> str:
        if description.encode == "native":
            return '"passthrough"'
        steps = [self._own("impute.SimpleImputer", strategy="median", add_indicator=True)]
        if description.scale == "quantile":
            steps.append(self._own("preprocessing.QuantileTransformer", n_quantiles=100))
        if description.scale != "none":
            steps.append(self._own("preprocessing.StandardScaler"))
        return _applied("make_pipeline", steps) if len(steps) > 1 else steps[0]

    def _levels(self, description: Description) -> str:
        if description.encode in ("ordinal", "native"):
            codes = {"unknown_value": -1, "encoded_missing_value": -1}
            return self._own(
                "preprocessing.OrdinalEncoder", handle_unknown="use_encoded_value", **codes
            )
        dummies = {"handle_unknown": "ignore", "max_categories": 32, "sparse_output": False}
        return self._own("preprocessing.OneHotEncoder", **dummies)

    def _own(self, path: str, **params: Any) -> str:
        return self._call(f"sklearn.{path}", params, depth=0)

    def _call(self, path: object, params: object, depth: int) -> str:
        known = _KNOWN_CLASS.fullmatch(str(path))
        if not (known and isinstance(params, Mapping) and all(map(_is_keyword, params))):
            raise InvalidInput("The description is of no known class.")
        self._imports[known[1]].add(known[2])
        return _applied(known[2], [f"{k}={self._value(v, depth + 1)}" for k, v in params.items()])

    def _value(self, value: Any, depth: int) -> str:
        if depth > _DEEPEST:
            raise InvalidInput("The description is nested too deeply.")
        if isinstance(value, list):
            return f"[{', '.join(self._value(item, depth + 1) for item in value)}]"
        if isinstance(value, Mapping) and "class" in value:
            return self._call(value["class"], value.get("params", {}), depth)
        text = repr(value)
        return text.replace("'", '"') if isinstance(value, str) and value.isidentifier() else text


def _applied(function: str, arguments: list[str]) -> str:
    return f"{function}({', '.join(arguments)})"


def _is_keyword(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)
