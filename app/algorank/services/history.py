"""Write, list and delete a scenario's results, datasets and algorithms."""

from collections.abc import Collection, Sequence
from typing import TypeVar

import sqlalchemy as sa

from algorank.contract.common import Answer, DatasetFilter, Page
from algorank.contract.history import (
    Algorithm,
    Changes,
    Dataset,
    Deleted,
    ListedResults,
    NewAlgorithm,
    NewDataset,
    NewResult,
    Result,
    ResultEdit,
    ResultFilter,
    Written,
)
from algorank.db.store import Store
from algorank.db.tables import algorithms, datasets, results
from algorank.errors import InvalidInput
from algorank.services import scenarios
from algorank.services.editor import Editor, editing
from algorank.services.named_rows import NAMED_RESULTS, named
from algorank.services.paging import Window, between, fetch_page
from algorank.services.posted_results import PostedResults
from algorank.services.spellings import doubts_about

AnswerT = TypeVar("AnswerT", bound=Answer)


def add_results(store: Store, scenario: str, rows: Sequence[NewResult]) -> Written:
    with editing(store, scenario) as editor:
        posted = PostedResults(editor)
        editor.put_results([posted.frame(rows)])
        editor.algorithms.describe({"name": k, "parameters": v} for k, v in posted.points.items())
        return _written(editor, editor.results, posted.points)


def edit_results(store: Store, scenario: str, edits: Sequence[ResultEdit]) -> Written:
    with editing(store, scenario) as editor:
        posted = PostedResults(editor)
        editor.put_results([posted.edited(edits)])
        written = _written(editor, editor.results)
    if failed := posted.still_failed:
        more = f", and so for {len(failed) - 1:,} more" if len(failed) > 1 else ""
        written.warnings.append(
            f"The score of {failed[0]} does not count until you set its status to ok{more}."
        )
    return written


def add_datasets(store: Store, scenario: str, rows: Sequence[NewDataset]) -> Written:
    with editing(store, scenario) as editor:
        editor.datasets.describe(row.model_dump(exclude_unset=True) for row in rows)
        return _written(editor, editor.datasets.changes)


def add_algorithms(store: Store, scenario: str, rows: Sequence[NewAlgorithm]) -> Written:
    with editing(store, scenario) as editor:
        editor.algorithms.describe(row.model_dump(exclude_unset=True) for row in rows)
        return _written(editor, editor.algorithms.changes)


def list_results(
    store: Store, scenario: str, wanted: ListedResults, window: Window
) -> Page[Result]:
    with store.transaction() as connection:
        query = NAMED_RESULTS.where(*_matching(scenarios.find(connection, scenario).id, wanted))
        query = query.where(*_of_group_and_time(wanted))
        key = list(results.primary_key)
        return fetch_page(connection, query, key, window, lambda row: Result(**row._asdict()))


def list_datasets(
    store: Store, scenario: str, wanted: DatasetFilter, window: Window
) -> Page[Dataset]:
    called = [] if wanted.dataset is None else [datasets.c.name == wanted.dataset]
    return _list(store, scenario, datasets, Dataset, window, *called, *_of_group_and_time(wanted))


def list_algorithms(store: Store, scenario: str, window: Window) -> Page[Algorithm]:
    return _list(store, scenario, algorithms, Algorithm, window)


def delete_results(store: Store, scenario: str, wanted: ResultFilter) -> Deleted:
    if wanted.dataset is None and wanted.algorithm is None:
        raise InvalidInput(
            "Name a dataset, an algorithm or both. To delete all, delete the scenario."
        )
    with editing(store, scenario) as editor:
        deleted = editor.delete(results, *_matching(editor.scenario.id, wanted))
        return Deleted(deleted=deleted, revision=editor.conclude())


def delete_dataset(store: Store, scenario: str, name: str) -> Deleted:
    return _delete_with_results(store, scenario, datasets, name, ResultFilter(dataset=name))


def delete_algorithm(store: Store, scenario: str, name: str) -> Deleted:
    return _delete_with_results(store, scenario, algorithms, name, ResultFilter(algorithm=name))


def _written(editor: Editor, changes: Changes, made_names: Collection[str] = ()) -> Written:
    """Names that were made from parameters hold no typos, and are too many to compare."""
    warnings = [
        f"{sentence} If they are the same, PATCH /v1/scenarios/{editor.scenario.name}/{noun}s "
        "merges them."
        for noun, rows in (("dataset", editor.datasets), ("algorithm", editor.algorithms))
        for sentence in doubts_about(rows.added.difference(made_names), rows, noun)
    ]
    return Written(**dict(changes), revision=editor.conclude(), warnings=warnings)


def _list(
    store: Store,
    scenario: str,
    table: sa.Table,
    answer: type[AnswerT],
    window: Window,
    *conditions: sa.ColumnElement[bool],
) -> Page[AnswerT]:
    with store.transaction() as connection:
        query = table.select().where(table.c.scenario_id == scenarios.find(connection, scenario).id)
        query = query.where(*conditions)
        return fetch_page(connection, query, [table.c.id], window, lambda r: answer(**r._asdict()))


def _delete_with_results(
    store: Store, scenario: str, table: sa.Table, name: str, its_results: ResultFilter
) -> Deleted:
    with editing(store, scenario) as editor:
        editor.delete(results, *_matching(editor.scenario.id, its_results))
        deleted = editor.delete(table, named(table, editor.scenario.id, [name]))
        return Deleted(deleted=deleted, revision=editor.conclude())


def _of_group_and_time(wanted: DatasetFilter) -> list[sa.ColumnElement[bool]]:
    of_group = [] if wanted.group is None else [datasets.c.group == wanted.group]
    return [*of_group, *between(datasets.c.time, wanted.since, wanted.until)]


def _matching(scenario_id: int, wanted: ResultFilter) -> list[sa.ColumnElement[bool]]:
    conditions = [datasets.c.id == results.c.dataset_id, datasets.c.scenario_id == scenario_id]
    if wanted.dataset is not None:
        conditions.append(named(datasets, scenario_id, [wanted.dataset]))
    if wanted.algorithm is not None:
        conditions.append(algorithms.c.id == results.c.algorithm_id)
        conditions.append(named(algorithms, scenario_id, [wanted.algorithm]))
    numbers = wanted.model_dump(include={"repetition", "fold", "sample_size"}, exclude_none=True)
    return conditions + [results.c[field] == number for field, number in numbers.items()]
