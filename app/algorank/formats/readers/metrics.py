"""Knows the usual names of metrics, so that a file's metric is never mistaken for another."""

import re
from collections.abc import Sequence

from algorank.errors import InvalidInput, quote_names
from algorank.formats.source import Source
from algorank.records import Direction

# Each line is one metric under its several names.
_METRICS = """
accuracy acc predictiveaccuracy
balancedaccuracy balacc bacc balancedacc
auc rocauc auroc aucroc areaunderroccurve
averageprecision prauc auprc
f1 f1score fmeasure fscore
f1macro macrof1
f1weighted weightedf1
precision
recall
kappa cohenkappa
mcc matthewscorrcoef
r2 r2score rsquared
logloss crossentropy
error errorrate
rmse rootmeansquarederror
mse meansquarederror
mae meanabsoluteerror
runtime par10
"""
_KNOWN = {name: line.split()[0] for line in _METRICS.strip().splitlines() for name in line.split()}
_LOSSES = {"logloss", "error", "rmse", "mse", "mae", "runtime"}
_QUALIFIERS = {"metrics", "metric", "mean", "avg", "test", "cv", "val", "valid", "validation"}
_SCORE_WORDS = {"score", "value", "result", "performance", "loss", "objective", *_KNOWN}
_SCORE_WORDS.remove("runtime")  # a score only where it is the scenario's metric


def words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def identity(name: str) -> str:
    """`metrics.test_neg_log_loss` and `logloss` have the same."""
    bare = [word for word in words(name) if word != "neg"]
    while len(bare) > 1 and bare[0] in _QUALIFIERS and "".join(bare) not in _KNOWN:
        bare.pop(0)
    if len(bare) > 1 and bare[-1] in ("mean", "score") and "".join(bare[:-1]) in _KNOWN:
        bare.pop()
    return _KNOWN.get("".join(bare), "".join(bare))


def looks_like_score(name: str) -> bool:
    spread = {"std", "sd", "rank", "message", "id"} & set(words(name))
    return not spread and (identity(name) in _SCORE_WORDS or bool(_SCORE_WORDS & set(words(name))))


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
    are_known = identity(found) in _KNOWN and identity(metric) in _KNOWN
    if are_known or _goes_against(found, source.options.direction):
        raise InvalidInput(
            f"{file} has the metric {found!r}, but the scenario's is {metric!r}. Import it into "
            f"another scenario or, if they are the same, set score_column to {found!r}."
        )


def _goes_against(name: str, direction: Direction | None) -> bool:
    """Whether the name is that of a metric whose best scores lie in the other direction."""
    if "neg" in words(name):
        return False
    if identity(name) in _LOSSES or {"loss", "error"} & set(words(name)):
        return direction == "maximize"
    return identity(name) in _KNOWN and direction == "minimize"


def sign_for(source: Source, metric: str) -> int:
    """-1 if the file negates a loss that the scenario minimises, or the other way round."""
    is_negated = "neg" in words(metric)
    if is_negated and source.options.direction == "minimize":
        return -1
    wants_negated = "neg" in words(source.options.metric or "")
    return -1 if wants_negated and not is_negated and identity(metric) in _LOSSES else 1


def state_metric(source: Source, metric: str) -> None:
    source.understood["metric"] = metric
    if source.options.metric is None:
        source.metric = source.checked(metric)
