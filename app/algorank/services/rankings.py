"""A scenario's order of the algorithms for a new dataset."""

from algorank.contract.rankings import Ranking, RankingRequest
from algorank.db.store import Store
from algorank.services.model_selection import select_model


def rank(store: Store, scenario: str, request: RankingRequest) -> Ranking:
    _, served = select_model(store, scenario, request, cost="tests")
    return served.rank(request)
