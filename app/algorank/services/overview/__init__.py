"""A scenario's history at a glance. Every part is bounded, whatever the history's size."""

from dataclasses import dataclass

from algorank.core.scales import rank_merit
from algorank.db.store import Store
from algorank.errors import InvalidInput
from algorank.services import scenarios
from algorank.services.metrics import metric_called
from algorank.services.overview.heat_map import HeatMap, heat_map
from algorank.services.overview.precedence import Precedence, precedence
from algorank.services.overview.standings import Standing, standings
from algorank.services.snapshots import current_snapshot

BYTES_PER_STANDING = 500
BYTES_PER_BLOCK = 32


@dataclass(frozen=True, eq=False)
class Overview:
    revision: int
    coverage: float  # the share of the pairs of dataset and algorithm that have a full result
    failed: float  # the share of those results
    standings: list[Standing]  # best first
    heat_map: HeatMap
    precedence: Precedence | str  # or why there is none


def get_overview(store: Store, name: str, metric: str = "") -> Overview | None:
    """By the main metric or another. None while no whole dataset has a result in it."""
    with store.transaction() as connection:
        scenario = scenarios.find(connection, name)
    metric = metric_called(scenario, metric or scenario.metric)
    key = ("overview", scenario.id, scenario.revision, metric)
    return store.cache.get(key, lambda: _read(store, name, metric))


def _read(store: Store, name: str, metric: str) -> tuple[Overview | None, int]:
    snapshot = current_snapshot(store, name)
    history = snapshot.results.matrix(metric)
    if not history.datasets:
        return None, BYTES_PER_STANDING
    merits = rank_merit(history.scores, history.failed)
    order, table = standings(history, merits)
    graph: Precedence | str
    try:
        graph = precedence(history, order)
    except InvalidInput as reason:
        graph = str(reason)
    overview = Overview(
        revision=snapshot.revision,
        coverage=float(history.coverage.mean()),
        failed=float(history.failed.sum() / history.known.sum()),
        standings=table,
        heat_map=heat_map(history, merits, order),
        precedence=graph,
    )
    size = BYTES_PER_STANDING * len(table) + BYTES_PER_BLOCK * overview.heat_map.beaten.size
    return overview, size
