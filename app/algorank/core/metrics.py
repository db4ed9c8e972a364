"""What is known of a metric: its names, direction, range, negation and task."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import inf

from algorank.errors import InvalidInput
from algorank.records import Direction, Task


@dataclass(frozen=True)
class Metric:
    name: str
    direction: Direction
    low: float
    high: float
    task: Task | None  # None where either may use it
    aliases: str = ""  # separated by spaces; letter case and punctuation do not matter
    is_negated: bool = False
    wild_below: float = -inf  # with higher as better; scores past it only say "useless"

    def negated(self) -> "Metric":
        """`neg_log_loss` for `log_loss`, and the other way round."""
        return replace(
            self,
            name=self.name.removeprefix("neg_") if self.is_negated else f"neg_{self.name}",
            direction="minimize" if self.direction == "maximize" else "maximize",
            low=0 - self.high,
            high=0 - self.low,
            is_negated=not self.is_negated,
        )


METRICS = (
    Metric("accuracy", "maximize", 0, 1, "classification", "acc predictive_accuracy"),
    Metric("balanced_accuracy", "maximize", 0, 1, "classification", "balacc bacc balanced_acc"),
    Metric("roc_auc", "maximize", 0, 1, "classification", "auc auroc auc_roc area_under_roc_curve"),
    Metric("average_precision", "maximize", 0, 1, "classification", "pr_auc auprc"),
    Metric("f1", "maximize", 0, 1, "classification", "f1_score f_measure f_score"),
    Metric("f1_macro", "maximize", 0, 1, "classification", "macro_f1"),
    Metric("f1_weighted", "maximize", 0, 1, "classification", "weighted_f1"),
    Metric("precision", "maximize", 0, 1, "classification"),
    Metric("recall", "maximize", 0, 1, "classification"),
    Metric("kappa", "maximize", -1, 1, "classification", "cohen_kappa"),
    Metric("mcc", "maximize", -1, 1, "classification", "matthews_corrcoef"),
    Metric("log_loss", "minimize", 0, inf, "classification", "cross_entropy"),
    Metric("r2", "maximize", -inf, 1, "regression", "r2_score r_squared", wild_below=-1),
    Metric("rmse", "minimize", 0, inf, "regression", "root_mean_squared_error"),
    Metric("mse", "minimize", 0, inf, "regression", "mean_squared_error"),
    Metric("mae", "minimize", 0, inf, "regression", "mean_absolute_error"),
    Metric("error", "minimize", 0, inf, None, "error_rate"),
    Metric("runtime", "minimize", 0, inf, None, "par10"),
)
_BY_SPELLING = {
    spelling.replace("_", ""): metric
    for metric in METRICS
    for spelling in [metric.name, *metric.aliases.split()]
}
_QUALIFIERS = {"metrics", "metric", "mean", "avg", "test", "cv", "val", "valid", "validation"}
_COSTS = {"loss", "error", "latency", "seconds", "ms", "time", "memory", "cost", "flops"}
_STATISTICS = {"std", "sd", "stdev", "var", "rank", "message", "id", "start", "end", "limit"}


def find_metric(name: str) -> Metric | None:
    """The metric that a name stands for, however it is spelled, or None if it is not known.

    `metrics.test_neg_log_loss` gives `neg_log_loss`, which is maximised.
    """
    metric = _BY_SPELLING.get(_bare(name))
    return metric.negated() if metric and is_negated(name) else metric


def identity(name: str) -> str:
    """The same for all spellings of one metric, known or not, negated or not."""
    bare = _bare(name)
    return _BY_SPELLING[bare].name if bare in _BY_SPELLING else bare


def check_direction(name: str, direction: Direction) -> None:
    """A metric that is not known may have either."""
    metric = find_metric(name)
    if metric and metric.direction != direction:
        raise InvalidInput(
            f"The metric {name!r} is one to {metric.direction}, not to {direction}. "
            f"Its negation is called {metric.negated().name!r}."
        )


def usual_direction(name: str) -> Direction | None:
    """That of a known metric, or of a name that says it is a cost, such as `predict_seconds`."""
    if metric := find_metric(name):
        return metric.direction
    parts = words(name)
    if _STATISTICS.intersection(parts) or not _COSTS.intersection(parts) or "per" in parts:
        return None
    return "maximize" if is_negated(name) else "minimize"


def sign_between(name: str, other: str) -> int | None:
    """1 if two names are one metric, -1 if one is the other negated, and else None."""
    if identity(name) != identity(other):
        return None
    return 1 if is_negated(name) == is_negated(other) else -1


def match_metric(name: str, among: Iterable[str]) -> tuple[str, int] | None:
    """The one of `among` that is this metric, and the sign between them. The closest wins."""
    same = [(other, sign) for other in among if (sign := sign_between(name, other))]
    return max(same, key=lambda match: (match[0] == name, match[1]), default=None)


def is_negated(name: str) -> bool:
    return "neg" in words(name)


def words(name: str) -> list[str]:
    """`test_RocAuc` gives test, roc and auc."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _bare(name: str) -> str:
    """Without the words that only say how, or on which rows, it was measured."""
    bare = [word for word in words(name) if word != "neg"]
    while len(bare) > 1 and bare[0] in _QUALIFIERS and "".join(bare) not in _BY_SPELLING:
        bare.pop(0)
    if len(bare) > 1 and bare[-1] in ("mean", "score") and "".join(bare[:-1]) in _BY_SPELLING:
        bare.pop()
    return "".join(bare)
