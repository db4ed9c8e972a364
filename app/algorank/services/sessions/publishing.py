"""A session's results become a dataset of the history."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.answering import SessionHeader
from algorank.contract.sessions import Publish, Published
from algorank.core.question import Question
from algorank.core.sessions.state import Test, Trial
from algorank.core.sessions.study import Study
from algorank.db import tables
from algorank.db.store import Store
from algorank.db.tables import models, sessions, snapshots
from algorank.errors import Conflict, InvalidInput
from algorank.services.editor import Editor, editing, results_frame
from algorank.services.metrics import Measurements, directions_of
from algorank.services.paging import Row
from algorank.services.sessions import rows


def publish(store: Store, session: UUID, request: Publish) -> Published:
    """Happens once. The same call again changes nothing, so it may be retried."""
    with store.transaction() as connection:
        header = rows.read_header(connection, session)
    with editing(store, header.scenario) as editor:
        locked = rows.lock(editor.connection, header)
        dataset = request.dataset or locked.published_as or header.study.dataset
        if dataset and request.merge and not (request.dataset or locked.published_as):
            renamed = editor.datasets.renamed_since(_revision_of(editor, header.model))
            dataset = renamed.get(dataset, dataset)
        if dataset is None:
            raise InvalidInput("dataset: name the dataset that these results are for.")
        if locked.published_as not in (None, dataset):
            raise Conflict(f"This session is published already, as {locked.published_as!r}.")
        if locked.published_as is None:
            state = rows.read_state(editor.connection, header, locked.stop_reason)
            _write(editor, header, dataset, state.results.values(), merge=request.merge)
            mark = sessions.update().values(published_as=dataset)
            editor.connection.execute(mark.where(sessions.c.id == session))
        return Published(
            scenario=header.scenario,
            dataset=dataset,
            results=editor.results.added,
            revision=editor.conclude(),
        )


def _write(
    editor: Editor, header: SessionHeader, dataset: str, results: Collection[Trial], *, merge: bool
) -> None:
    scenario, study = editor.scenario, header.study
    if directions_of(scenario).get(study.metric) != study.direction:
        raise Conflict(
            f"The session measured {study.metric!r}, to {study.direction}, but the scenario has "
            f"since changed to {scenario.metric!r}, to {scenario.direction}."
        )
    if not results:
        raise Conflict("This session has no results yet. Post some, then publish it.")
    stored = editor.datasets.find(dataset)
    if stored and not merge:
        raise Conflict(
            f"The dataset {dataset!r} exists. Choose another name, or set merge to add to it."
        )
    editor.datasets.describe([_description(study.question, dataset, stored)])
    renamed = editor.algorithms.renamed_since(_revision_of(editor, header.model))
    if study.space:
        points = (trial.algorithm for trial in results if trial.algorithm.name not in renamed)
        editor.algorithms.describe({"name": p.name, "parameters": p.parameters} for p in points)

    measurements, posted = Measurements(editor.connection, scenario), []
    # Algorithms that have been merged since are repetitions of one.
    free = _free_repetitions(editor, stored, len(renamed) + 1)
    repetitions: dict[Test, Iterator[int]] = defaultdict(lambda: iter(free))
    for trial in results:
        name = renamed.get(trial.algorithm.name, trial.algorithm.name)
        measured = _measured(trial, study, scenario)
        measurements.check(trial.status, measured["score"], measured["metrics"])
        repetition = next(repetitions[name, trial.sample_size])
        posted.append({"dataset": dataset, "algorithm": name, "repetition": repetition, **measured})
    editor.put_results([results_frame(posted)])


def _free_repetitions(editor: Editor, dataset: Row | None, count: int) -> list[int]:
    """At least `count` numbers from 1 that no result on the dataset has, lowest first."""
    used: set[int] = set()
    if dataset:
        query = sa.select(tables.results.c.repetition).distinct()
        used.update(
            editor.connection.scalars(query.where(tables.results.c.dataset_id == dataset.id))
        )
    return sorted(set(range(1, len(used) + count + 1)) - used)


def _revision_of(editor: Editor, model: UUID) -> int:
    query = sa.select(snapshots.c.revision).join(models).where(models.c.id == model)
    return editor.connection.execute(query).scalar_one()


def _measured(trial: Trial, study: Study, scenario: Row) -> dict[str, Any]:
    """The session's score is of its own metric, and the history's of the main one."""
    values = {**trial.metrics, study.metric: trial.score}
    metrics = {
        name: values[name]
        for name, direction in directions_of(scenario).items()
        if values.get(name) is not None and study.metrics.get(name, direction) == direction
    }
    fields = {name: getattr(trial, name) for name in ("runtime", "status", "sample_size")}
    return {**fields, "score": metrics.pop(scenario.metric, None), "metrics": metrics}


def _description(question: Question, dataset: str, stored: Row | None) -> dict[str, Any]:
    """What the session knows of the dataset and the history does not."""
    known = {k: v for k, v in stored.metafeatures.items() if v is not None} if stored else {}
    return {
        "name": dataset,
        "metafeatures": (question.metafeatures or {}) | known,
        "columns": (stored and stored.columns) or question.columns,
    }
