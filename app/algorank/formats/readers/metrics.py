"""Picks a file's metric, and never lets it pass for another."""

from collections.abc import Sequence

from algorank.core.metrics import find_metric, identity, is_negated, words
from algorank.errors import InvalidInput, quote_names
from algorank.formats.source import Source
from algorank.records import Direction

_SCORE_WORDS = {"score", "value", "result", "performance", "loss", "objective", "par10"}


def looks_like_score(name: str) -> bool:
    spread = {"std", "sd", "rank", "message", "id"} & set(words(name))
    return not spread and any(map(_names_score, [name, *words(name)]))


def _names_score(name: str) -> bool:
    """A runtime is a score only where it is the scenario's metric."""
    metric = find_metric(name)
    is_quality = metric is not None and identity(name) != "runtime"
    return is_quality or name in _SCORE_WORDS or identity(name) in _SCORE_WORDS


def choose_metric(source: Source, file: str, found: Sequence[str], stated: str | None) -> str:
    """The one of a file's metrics that is stated or is the scenario's, or else its only one."""
    wanted = stated or source.options.metric
    same = [name for name in found if name == wanted]
    same = same or [name for name in found if wanted and identity(name) == identity(wanted)]
    if len(same) == 1:
        return same[0]
    if len(found) == 1 and not stated:
        refuse_other_metric(source, file, found[0])
        return found[0]
    raise InvalidInput(
        f"{file} has the metrics {quote_names(same or found, most=20)}, and a scenario has one. "
        "Set score_column to one of them, and import each into a scenario of its own."
    )


def refuse_other_metric(source: Source, file: str, found: str) -> None:
    metric = source.options.metric
    if metric is None or identity(found) == identity(metric):
        return
    are_known = find_metric(found) and find_metric(metric)
    if are_known or _goes_against(found, source.options.direction):
        raise InvalidInput(
            f"{file} has the metric {found!r}, but the scenario's is {metric!r}. Import it into "
            f"another scenario or, if they are the same, set score_column to {found!r}."
        )


def _goes_against(name: str, direction: Direction | None) -> bool:
    """Whether the name is that of a metric whose best scores lie in the other direction."""
    if is_negated(name) or direction is None:
        return False
    if metric := find_metric(name):
        return metric.direction != direction
    return direction == "maximize" and bool({"loss", "error"} & set(words(name)))


def sign_for(source: Source, metric: str) -> int:
    """-1 if the file negates a loss that the scenario minimises, or the other way round."""
    if is_negated(metric):
        return -1 if source.options.direction == "minimize" else 1
    known = find_metric(metric)
    is_loss = known is not None and known.direction == "minimize"
    return -1 if is_loss and is_negated(source.options.metric or "") else 1


def state_metric(source: Source, metric: str) -> None:
    source.understood["metric"] = metric
    if source.options.metric is None:
        source.metric = source.checked(metric)
