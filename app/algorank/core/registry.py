"""Every method, by its public name."""

from collections.abc import Iterator, Mapping
from pkgutil import resolve_name
from typing import Any

import pydantic

from algorank.core.method import Method, Options
from algorank.errors import InvalidInput

# Where each class lives, below this package, in the order in which users see them.
_HOMES = {
    "auto": "auto:Auto",
    "average_rank": "rankers.average_rank:AverageRank",
    "last_best": "rankers.last_best:LastBest",
    "knn": "rankers.knn:Knn",
    "regression": "rankers.regression:Regression",
    "performance_model": "rankers.performance_model:PerformanceModel",
    "clustering_tree": "rankers.clustering_tree:ClusteringTree",
    "applicability": "rankers.applicability:Applicability",
    "pairwise": "rankers.pairwise:Pairwise",
    "partial_order": "rankers.partial_order:PartialOrderRanker",
    "label_ranking_tree": "rankers.label_ranking_tree:LabelRankingTree",
    "adarank": "rankers.adarank:AdaRank",
    "art_forest": "rankers.art_forest:ArtForest",
    "case_based": "columns.case_based:CaseBased",
    "relational_rules": "columns.relational_rules:RelationalRules",
    "active_testing": "strategies.active_testing:ActiveTesting",
    "portfolio": "strategies.portfolio:Portfolio",
    "surrogate": "spaces.surrogate:Surrogate",
    "best_on_sample": "curves.best_on_sample:BestOnSample",
    "successive_halving": "curves.successive_halving:SuccessiveHalving",
    "curve_matching": "curves.curve_matching:CurveMatching",
    "pcc": "curves.pcc:Pcc",
}


class _Registry(Mapping[str, type[Method[Any]]]):
    """Imports a method when it is asked for. All of them together take over a second."""

    def __getitem__(self, name: str) -> type[Method[Any]]:
        return resolve_name(f"{__package__}.{_HOMES[name]}")

    def __iter__(self) -> Iterator[str]:
        return iter(_HOMES)

    def __len__(self) -> int:
        return len(_HOMES)


METHODS = _Registry()


def resolve(name: str, options: Mapping[str, Any] | None) -> tuple[type[Method[Any]], Options]:
    """Look a method up and check its options."""
    if name not in METHODS:
        raise InvalidInput(f"There is no method {name!r}. Use one of: {', '.join(METHODS)}.")
    method = METHODS[name]
    options_type = method.options_type
    try:
        return method, options_type.model_validate(options or {})
    except pydantic.ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        allowed = ", ".join(options_type.model_fields) or "none"
        raise InvalidInput(
            f"Bad options for {name}: {'; '.join(faults)}. Its options are: {allowed}."
        ) from None


def full_choice(name: str, options: Mapping[str, Any] | None) -> dict[str, Any]:
    """With every default spelled out, so that a later release cannot change a stored model."""
    return {"method": name, "options": resolve(name, options)[1].model_dump(mode="json")}
