"""The names that programs and scripts use: Python's, and the commands' flags."""

import inspect

import typer

import algorank
import algorank.metafeatures
from algorank.cli import app

CLASSES = [
    "Advisor",
    "AlgorankClassifier",
    "AlgorankRegressor",
    "AlgorankSampler",
    "AlgorankSearchCV",
    "Client",
    "Session",
]


def public_surface():
    """For each callable and command, its parameters: the positional ones first, in order."""
    surface = dict(_commands(typer.main.get_command(app), "algorank"))
    for name in ("define_problem", "extract"):
        surface[f"metafeatures.{name}"] = _parameters(getattr(algorank.metafeatures, name))
    for name in (*algorank.__all__, "AlgorankSampler"):
        surface[name] = {"positional": [], "named": []}
    for name in CLASSES:
        for member, value in inspect.getmembers(getattr(algorank, name, object)):
            is_ours = (getattr(getattr(value, "fget", value), "__module__", None) or "").startswith(
                ("algorank", "sklearn.model_selection", "optuna.samplers")  # some are inherited
            )
            is_built_by_users = member == "__init__" and name != "Session"
            if is_ours and (is_built_by_users or not member.startswith("_")):
                surface[f"{name}.{member}"] = _parameters(getattr(value, "fget", value))
    return surface


def _parameters(function):
    parameters = inspect.signature(function).parameters.values()
    return {
        "positional": [p.name for p in parameters if p.kind is p.POSITIONAL_OR_KEYWORD],
        "named": [p.name for p in parameters if p.kind is p.KEYWORD_ONLY],
    }


def _commands(command, path):
    options = [flag for p in command.params for flag in (*p.opts, *p.secondary_opts)]
    flags = [option for option in options if option.startswith("-")]
    yield (
        path,
        {"positional": [option for option in options if option not in flags], "named": flags},
    )
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")
