"""A scenario with a space, study by study. Its points are too scattered for a matrix."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from algorank.contract.common import Page
from algorank.db.store import Store
from algorank.db.tables import WHOLE, algorithms, datasets, results
from algorank.services import scenarios
from algorank.services.metrics import directions_of, metric_called
from algorank.services.paging import Row, Window, fetch_page


@dataclass(frozen=True)
class StudySummary:
    dataset: str
    points: int
    pruned: int
    failed: int
    best: str | None
    best_score: float | None


def list_studies(store: Store, name: str, window: Window, metric: str = "") -> Page[StudySummary]:
    """Newest first, each with its best by the main metric or another."""
    with store.transaction() as connection:
        scenario = scenarios.find(connection, name)
        metric = metric_called(scenario, metric or scenario.metric)
        listed = sa.select(*datasets.c["id", "name"]).where(datasets.c.scenario_id == scenario.id)
        page = fetch_page(connection, listed, [datasets.c.id], window, tuple, newest_first=True)
        tests = connection.execute(_tests([row[0] for row in page.items], scenario, metric))
        found = {row.dataset_id: row[1:] for row in tests}
    nothing = (0, 0, 0, None, None)
    studies = [StudySummary(row[1], *found.get(row[0], nothing)) for row in page.items]
    return Page(items=studies, next_cursor=page.next_cursor)


def _tests(dataset_ids: list[int], scenario: Row, metric: str) -> sa.Select[*tuple[Any, ...]]:
    """For each dataset, its counts and its best point."""
    is_ok, is_pruned = results.c.status == "ok", results.c.status == "pruned"
    is_main = metric == scenario.metric
    mean = sa.func.avg(results.c.score if is_main else results.c.metrics[metric].as_float())
    score = sa.func.coalesce(mean.filter(is_ok, results.c.fold == WHOLE), mean.filter(is_ok))
    tests = (
        sa.select(
            *results.c["dataset_id", "algorithm_id"],
            sa.func.bool_and(is_pruned).label("pruned"),
            sa.func.bool_or(~is_ok & ~is_pruned).label("failed"),
            score.label("score"),
        )
        .where(results.c.dataset_id.in_(dataset_ids), results.c.sample_size == WHOLE)
        .group_by(*results.c["dataset_id", "algorithm_id"])
        .subquery()
    )
    counted = sa.func.count()
    study = tests.c.dataset_id
    best = sa.case((~tests.c.failed, tests.c.score))
    order = best.desc() if directions_of(scenario)[metric] == "maximize" else best.asc()
    ranked = sa.select(
        *tests.c["dataset_id", "algorithm_id"],
        counted.over(partition_by=study).label("points"),
        counted.filter(tests.c.pruned).over(partition_by=study).label("pruned"),
        counted.filter(tests.c.failed).over(partition_by=study).label("failed"),
        best.label("score"),
        sa.func.row_number()
        .over(partition_by=study, order_by=(order.nulls_last(), tests.c.algorithm_id))
        .label("place"),
    ).subquery()
    name = sa.case((ranked.c.score.is_not(None), algorithms.c.name))
    return (
        sa.select(*ranked.c["dataset_id", "points", "pruned", "failed"], name, ranked.c.score)
        .join_from(ranked, algorithms, algorithms.c.id == ranked.c.algorithm_id)
        .where(ranked.c.place == 1)
    )
