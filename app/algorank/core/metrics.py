"""What is known of a metric: its names, direction, range, negation and task."""

import re
import unicodedata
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


def _averages(name: str, *kinds: str) -> list[Metric]:
    """A score of two classes, and its averages over several."""
    return [
        Metric(f"{name}_{kind}", "maximize", 0, 1, "classification", f"{kind}_{name}")
        for kind in kinds
    ]


METRICS = (
    Metric("accuracy", "maximize", 0, 1, "classification", "acc predictive_accuracy"),
    Metric("balanced_accuracy", "maximize", 0, 1, "classification", "balacc bacc balanced_acc"),
    Metric("roc_auc", "maximize", 0, 1, "classification", "auc auroc auc_roc area_under_roc_curve"),
    *_averages("roc_auc", "ovr", "ovo", "ovr_weighted", "ovo_weighted"),
    Metric("average_precision", "maximize", 0, 1, "classification", "pr_auc auprc aucpr"),
    Metric("f1", "maximize", 0, 1, "classification", "f1_score f_measure f_score"),
    *_averages("f1", "macro", "micro", "weighted"),
    Metric("precision", "maximize", 0, 1, "classification"),
    *_averages("precision", "macro", "micro", "weighted"),
    Metric("recall", "maximize", 0, 1, "classification", "sensitivity"),
    *_averages("recall", "macro", "micro", "weighted"),
    Metric("specificity", "maximize", 0, 1, "classification"),
    Metric("jaccard", "maximize", 0, 1, "classification"),
    Metric("kappa", "maximize", -1, 1, "classification", "cohen_kappa"),
    Metric("mcc", "maximize", -1, 1, "classification", "matthews_corrcoef"),
    Metric(
        "log_loss", "minimize", 0, inf, "classification", "cross_entropy mlogloss binary_logloss"
    ),
    Metric("brier_score", "minimize", 0, inf, "classification", "brier brier_score_loss"),
    Metric("r2", "maximize", -inf, 1, "regression", "r2_score r_squared", wild_below=-1),
    Metric("explained_variance", "maximize", -inf, 1, "regression"),
    Metric("rmse", "minimize", 0, inf, "regression", "root_mean_squared_error"),
    Metric("mse", "minimize", 0, inf, "regression", "mean_squared_error"),
    Metric("mae", "minimize", 0, inf, "regression", "mean_absolute_error"),
    Metric("rmsle", "minimize", 0, inf, "regression", "root_mean_squared_log_error"),
    Metric("msle", "minimize", 0, inf, "regression", "mean_squared_log_error"),
    Metric("mape", "minimize", 0, inf, "regression", "mean_absolute_percentage_error"),
    Metric("smape", "minimize", 0, inf, "regression"),
    Metric("mase", "minimize", 0, inf, "regression", "mean_absolute_scaled_error"),
    Metric("median_absolute_error", "minimize", 0, inf, "regression", "medae"),
    Metric("max_error", "minimize", 0, inf, "regression"),
    Metric("pearson", "maximize", -1, 1, None, "pearsonr"),
    Metric("spearman", "maximize", -1, 1, None, "spearmanr"),
    Metric("perplexity", "minimize", 0, inf, None, "ppl"),
    Metric("error", "minimize", -inf, inf, None, "error_rate"),  # the name is used for any cost
    Metric("runtime", "minimize", 0, inf, None, "par10"),
)
_BY_SPELLING = {
    spelling.replace("_", ""): metric
    for metric in METRICS
    for spelling in [metric.name, *metric.aliases.split()]
}
_SPLITS = {"test": "test", "val": "validation", "valid": "validation", "validation": "validation"}
_QUALIFIERS = {"metrics", "metric", "mean", "avg", "cv", "eval", *_SPLITS}
_GENERIC = re.compile(r"(score|values?|result|performance|objective)\d*")
# A name that ends in one of these is a cost, unless another of its words makes it a setting.
_COSTS = {"loss", "error", "deviance", "latency", "time", "seconds", "ms", "memory", "flops"}
_UNITS = re.compile(r"s|secs?|millis|us|min|[kmg]i?b|bytes|p\d+|epoch")
_SETTINGS = {"std", "sd", "stdev", "rank", "per", "start", "end", "created", "max", "min", "use"}
_OTHER_ROWS = {"train", "training", "best", "final", "oof", "holdout"}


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


def split_of(name: str) -> str | None:
    """The rows on which it was measured, if the name says: test or validation."""
    return next((_SPLITS[word] for word in words(name) if word in _SPLITS), None)


def is_generic(name: str) -> bool:
    """Whether a name, such as `score` or `values_0`, says nothing of what was measured."""
    return bool(_GENERIC.fullmatch(identity(name)))


def check_direction(name: str, direction: Direction) -> None:
    """A metric that is not known may have either."""
    metric = find_metric(name)
    if metric and metric.direction != direction:
        raise InvalidInput(
            f"The metric {name!r} is one to {metric.direction}, not to {direction}. "
            f"Its negation is called {metric.negated().name!r}."
        )


def usual_direction(name: str) -> Direction | None:
    """That of a known metric, also as `train_f1`, or of a cost such as `predict_seconds`."""
    parts = [word for word in words(name) if word not in _OTHER_ROWS]
    if metric := find_metric(name) or find_metric(" ".join(parts)):
        return metric.direction
    while parts and (parts[-1] in _QUALIFIERS or _UNITS.fullmatch(parts[-1])):
        parts.pop()
    if not parts or parts[-1] not in _COSTS or _SETTINGS.intersection(parts):
        return None
    return "maximize" if is_negated(name) else "minimize"


def sign_between(name: str, other: str) -> int | None:
    """1 if two names are one metric, -1 if one is the other negated, and else None.

    `accuracy` is both `val_acc` and `test_acc`, but those two are not each other.
    """
    splits = {split_of(name), split_of(other)} - {None}
    if identity(name) != identity(other) or len(splits) > 1:
        return None
    return 1 if is_negated(name) == is_negated(other) else -1


def match_metric(name: str, among: Iterable[str]) -> tuple[str, int] | None:
    """The one of `among` that is this metric, and the sign between them. The closest wins."""
    same = [(other, sign) for other in among if (sign := sign_between(name, other))]
    return max(
        same,
        key=lambda match: (match[0] == name, split_of(match[0]) == split_of(name), match[1]),
        default=None,
    )


def is_negated(name: str) -> bool:
    return "neg" in words(name)


def without_negation(name: str) -> str:
    """`val_neg_rmse` gives `val_rmse`."""
    plain = re.sub(r"(?i)[\W_]+neg$|(?<![^\W_])neg[\W_]*", "", name, count=1)
    return plain if plain and is_negated(name) else name


def words(name: str) -> list[str]:
    """`test_RocAuc` gives test, roc and auc."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W_]+", spaced.casefold())


def _bare(name: str) -> str:
    """Without the words that only say how, or on which rows, it was measured."""
    bare = [word for word in words(name) if word != "neg"]
    while len(bare) > 1 and bare[-1] in _QUALIFIERS:
        bare.pop()
    while len(bare) > 1 and bare[0] in _QUALIFIERS and "".join(bare) not in _BY_SPELLING:
        bare.pop(0)
    if len(bare) > 1 and bare[-1] == "score" and "".join(bare[:-1]) in _BY_SPELLING:
        bare.pop()
    return "".join(bare)
