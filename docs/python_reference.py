"""Prints reference/python.md from the docstrings of the public names. `make docs` saves it."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any, is_typeddict

from pydantic import BaseModel

import algorank
from algorank.metafeatures import define_problem, extract

INTRODUCTION = """\
# Python

<!-- Made from the docstrings by `make docs`. Edit those, and not this page. -->

These names are the whole public Python interface. They keep working in later releases, and
anything else in the package may change. All are imported from `algorank`, but for the two
functions of `algorank.metafeatures`.

[Use your own history](../how-to/use-your-own-history.md) shows `Advisor`, `Client` and `Session`
at work. The pages on [scikit-learn](sklearn.md) and [Optuna](optuna.md) give the integrations'
rules. For type annotations there is also `Recommender`, which is an `Advisor` or a scenario on a
server.

Whatever needs a server finds it through `url`, else `ALGORANK_URL`, else `http://127.0.0.1:8000`,
and sends the key in `ALGORANK_API_KEY`. Where no URL is set and nothing answers there, the
integrations answer a [starter](starter.md) in their own process, and log one line that says so."""

# The members to show, or None for all. The integrations' others are their frameworks' hooks.
CLASSES = {
    "Advisor": None,
    "Client": None,
    "Session": "id next best tell ask refresh finish details trials publish",
    "AlgorankClassifier": "fit predict predict_proba classes_",
    "AlgorankRegressor": "",
    "AlgorankSearchCV": "fit",
    "AlgorankSampler": "from_studies",
}
MADE_FOR_THE_USER = {"Session"}
SECTION = re.compile(r"\n\n(Parameter|Attribute)s\n-+\n")


def page() -> str:
    contents = [f"[`{name}`](#{name.lower()})" for name in CLASSES]
    contents += [f"[{name}](#{name})" for name in ("metafeatures", "answers", "errors")]
    parts = [INTRODUCTION, textwrap.fill(f"On this page: {', '.join(contents)}.", 100)]
    for name, members in CLASSES.items():
        parts += describe_class(name, members)
    parts.append("## Metafeatures")
    for function in (define_problem, extract):
        parts += describe(f"algorank.metafeatures.{function.__name__}", function)
    return "\n\n".join([*parts, *answers(), *errors()]) + "\n"


def describe_class(name: str, shown: str | None) -> Iterator[str]:
    cls = getattr(algorank, name)
    yield f"## `{name}`"
    if name not in MADE_FOR_THE_USER:
        yield signature(name, cls)
    yield from docstring(cls)
    defined = dict.fromkeys(member for base in cls.__mro__ for member in vars(base))
    for member in defined if shown is None else shown.split():
        if not member.startswith("_"):
            yield from describe(f"{name}.{member}", getattr(cls, member))


def describe(name: str, member: Any) -> Iterator[str]:
    yield f"### `{name}`"
    if callable(member):
        yield signature(member.__name__, member)
    yield from docstring(member)


def signature(name: str, function: Any) -> str:
    """Without the annotations, which an editor shows better than a page."""
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    call = f"{name}{inspect.Signature(bare)}"
    return f"```text\n{textwrap.fill(call, 100, subsequent_indent='    ')}\n```"


def docstring(member: Any) -> Iterator[str]:
    """Its prose as it is, and each section of `names : meaning` as a table."""
    if not (text := inspect.getdoc(member)):
        raise ValueError(f"{member} has no docstring.")
    prose, *sections = SECTION.split(text)
    yield prose
    for title, entries in zip(sections[::2], sections[1::2], strict=True):
        pairs = [entry.split(" : ", 1) for entry in re.sub(r"\n +", " ", entries).splitlines()]
        yield table([title, "Meaning"], [(quoted(*n.split(", ")), meaning) for n, meaning in pairs])


def answers() -> Iterator[str]:
    yield "## Answers"
    yield (
        "Each has the fields of the [HTTP API](http-api.md) as attributes, and `model_dump()`.\n"
        "`Budget` is the plain dictionary that you pass as a [`budget`](sessions.md#budgets)."
    )
    rows = [
        (
            quoted(cls.__name__),
            cls.__doc__,
            quoted(*getattr(cls, "model_fields", cls.__annotations__)),
        )
        for cls in exported()
        if issubclass(cls, BaseModel) or is_typeddict(cls)
    ]
    yield table(["Type", "Meaning", "Fields"], rows)


def errors() -> Iterator[str]:
    yield "## Errors"
    rows = [
        (quoted(cls.__name__), quoted(*(base.__name__ for base in cls.__bases__)), cls.__doc__)
        for cls in exported()
        if issubclass(cls, Exception)
    ]
    yield table(["Error", "Derives from", "Meaning"], rows)


def exported() -> list[Any]:
    return [getattr(algorank, name) for name in algorank.__all__]


def quoted(*names: str) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(header: list[str], rows: list[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, ["---"] * len(header), *rows])


if __name__ == "__main__":
    print(page(), end="")
