"""A session's results become a dataset of the history, and later ones follow them there."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple
from uuid import UUID

import sqlalchemy as sa

from algorank.contract.answering import SessionHeader
from algorank.contract.sessions import Publish, Published
from algorank.core.question import Question
from algorank.core.sessions.state import Trial
from algorank.core.times import time_text
from algorank.db.store import Store
from algorank.db.tables import (
    WHOLE,
    algorithms,
    models,
    results,
    session_tests,
    sessions,
    snapshots,
)
from algorank.errors import AccessDenied, Conflict, InvalidInput
from algorank.services.editor import Editor, editing, results_frame
from algorank.services.metrics import Measurements, directions_of
from algorank.services.paging import Row
from algorank.services.sessions import rows


class _Run(NamedTuple):
    """Where a result goes within its dataset. Its folds go beside it."""

    algorithm: str
    sample_size: int
    repetition: int


def publish(
    store: Store, session: UUID, request: Publish, *, may_overwrite: bool = True
) -> Published:
    """Writes the results that were posted or corrected since the last call, so it may be retried.

    Without `may_overwrite`, a correction replaces only what this session wrote itself.
    """
    with store.transaction() as connection:
        header = rows.read_header(connection, session)
    with editing(store, header.scenario) as editor:
        locked = rows.lock(editor.connection, header)
        publisher = _Publisher(editor, header, may_overwrite)
        trials = rows.read_state(editor.connection, header, locked.stop_reason).results.values()
        if locked.published_as and (stored := editor.datasets.find(locked.published_as)):
            dataset = locked.published_as
            if request.dataset not in (None, dataset):
                raise Conflict(f"This session is published already, as {dataset!r}.")
            publisher.follow_up(stored, trials)
        else:  # its dataset may have been deleted since
            dataset = request.dataset or locked.published_as or publisher.own_name(request.merge)
            publisher.begin(dataset, trials, merge=request.merge)
        revision = editor.conclude()
        publisher.mark_as_published(revision)
        return Published(
            scenario=header.scenario,
            dataset=dataset,
            results=editor.results.added,
            replaced=editor.results.replaced,
            revision=revision,
        )


class _Publisher:
    def __init__(self, editor: Editor, header: SessionHeader, may_overwrite: bool) -> None:
        self._editor, self._connection = editor, editor.connection
        self._session, self._study, self._may_overwrite = header.id, header.study, may_overwrite
        self._repetitions: dict[int, int] = {}  # of the results that it wrote, by their numbers
        query = sa.select(snapshots.c.revision).join(models).where(models.c.id == header.model)
        self._began_at: int = self._connection.execute(query).scalar_one()

    def own_name(self, merge: bool) -> str:
        if (name := self._study.dataset) is None:
            raise InvalidInput("dataset: name the dataset that these results are for.")
        renamed = self._editor.datasets.renamed_since(self._began_at) if merge else {}
        return renamed.get(name, name)

    def begin(self, dataset: str, trials: Collection[Trial], *, merge: bool) -> None:
        self._require_same_metric()
        if not trials:
            raise Conflict("This session has no results yet. Post some, then publish it.")
        stored = self._editor.datasets.find(dataset)
        if stored and not merge:
            raise Conflict(
                f"The dataset {dataset!r} exists. Choose another name, or set merge to add to it."
            )
        self._editor.datasets.describe([_description(self._study.question, dataset, stored)])
        self._write(dataset, stored, trials, {})
        mark = sessions.update().values(published_as=dataset)
        self._connection.execute(mark.where(sessions.c.id == self._session))

    def follow_up(self, stored: Row, trials: Collection[Trial]) -> None:
        columns = session_tests.c["number", "is_published", "published_repetition", "published_in"]
        query = sa.select(*columns).where(
            session_tests.c.session_id == self._session, session_tests.c.published_in.is_not(None)
        )
        marks = {mark.number: mark for mark in self._connection.execute(query)}
        current = {number for number, mark in marks.items() if mark.is_published}
        if changed := [trial for trial in trials if trial.number not in current]:
            self._require_same_metric()
            self._write(stored.name, stored, changed, marks)

    def mark_as_published(self, revision: int) -> None:
        mark = session_tests.update().values(is_published=True, published_in=revision)
        mark = mark.where(
            session_tests.c.session_id == self._session,
            session_tests.c.number == sa.bindparam("trial"),
        )
        if places := self._repetitions.items():
            self._connection.execute(
                mark, [{"trial": k, "published_repetition": v} for k, v in places]
            )

    def _require_same_metric(self) -> None:
        scenario, study = self._editor.scenario, self._study
        if directions_of(scenario).get(study.metric) != study.direction:
            raise Conflict(
                f"The session measured {study.metric!r}, to {study.direction}, but the scenario "
                f"has since changed to {scenario.metric!r}, to {scenario.direction}."
            )

    def _write(
        self, dataset: str, stored: Row | None, trials: Collection[Trial], marks: Mapping[int, Row]
    ) -> None:
        """`marks` say where the session's earlier results went, by their numbers."""
        editor = self._editor
        renamed = editor.algorithms.renamed_since(self._began_at)
        if self._study.space:
            points = (trial.algorithm for trial in trials if trial.algorithm.name not in renamed)
            editor.algorithms.describe({"name": p.name, "parameters": p.parameters} for p in points)

        stored_runs = self._stored_runs(stored) if stored else {}
        taken = {*stored_runs}
        own = sorted({mark.published_repetition for mark in marks.values()})
        others = {run.repetition for run in taken}.difference(own)
        posted: list[dict[str, Any]] = []
        for trial in sorted(trials, key=lambda trial: trial.number not in marks):
            name = renamed.get(trial.algorithm.name, trial.algorithm.name)
            test = name, trial.sample_size or WHOLE
            if mark := marks.get(trial.number):
                run = _Run(*test, mark.published_repetition)
                self._make_way(run, trial, stored_runs.get(run, []), mark)
            else:  # algorithms that have been merged since are repetitions of one
                free = (_Run(*test, number) for number in count(1) if number not in others)
                run = next(each for each in free if each not in taken)
            taken.add(run)
            self._repetitions[trial.number] = run.repetition
            place = {"dataset": dataset, "algorithm": name, "repetition": run.repetition}
            posted += [place | row for row in self._rows_of(trial)]

        measurements = Measurements(self._connection, editor.scenario)
        for row in posted:
            measurements.check(row["status"], row["score"], row["metrics"])
        editor.put_results([results_frame(posted)])

    def _stored_runs(self, dataset: Row) -> dict[_Run, list[Row]]:
        query = sa.select(algorithms.c.name, *results.primary_key, results.c.revision)
        query = query.join_from(results, algorithms).where(results.c.dataset_id == dataset.id)
        runs = defaultdict(list)
        for row in self._connection.execute(query):
            runs[_Run(row.name, row.sample_size, row.repetition)].append(row)
        return runs

    def _make_way(self, run: _Run, corrected: Trial, stored: Sequence[Row], mark: Row) -> None:
        """Remove the folds that a corrected result no longer has."""
        if not self._may_overwrite and any(row.revision > mark.published_in for row in stored):
            raise AccessDenied(
                f"The result of {run.algorithm!r} was changed in the history after this session "
                "published it. Only a key with the role write may publish a correction over that."
            )
        for row in stored:
            if row.fold != WHOLE and not 1 <= row.fold <= len(corrected.fold_scores):
                key = (column == getattr(row, column.name) for column in results.primary_key)
                self._editor.delete(results, *key)

    def _rows_of(self, trial: Trial) -> Iterator[dict[str, Any]]:
        rows_tested = {"sample_size": trial.sample_size}
        ended = {"status": trial.status, "runtime": trial.runtime, "note": trial.note}
        yield rows_tested | ended | self._scores(trial.score, trial.metrics)
        for fold, score in enumerate(trial.fold_scores, 1):
            yield rows_tested | {"status": "ok", "fold": fold} | self._scores(score, {})

    def _scores(self, score: float | None, further: Mapping[str, float]) -> dict[str, Any]:
        """The session's score is of its own metric, and the history's of the main one."""
        scenario, study = self._editor.scenario, self._study
        values = {**further, study.metric: score}
        metrics = {
            name: values[name]
            for name, direction in directions_of(scenario).items()
            if values.get(name) is not None and study.metrics.get(name, direction) == direction
        }
        return {"score": metrics.pop(scenario.metric, None), "metrics": metrics}


def _description(question: Question, dataset: str, stored: Row | None) -> dict[str, Any]:
    """What the session knows of the dataset and the history does not."""
    own: dict[str, str | datetime | None] = {"group": question.group, "time": question.time}
    for field, value in own.items():
        if stored and value and (theirs := getattr(stored, field)) not in (None, value):
            shown = [each if isinstance(each, str) else time_text(each) for each in (theirs, value)]
            raise Conflict(
                f"The dataset {dataset!r} has the {field} {shown[0]!r}, and this session "
                f"{shown[1]!r}. Publish it under another name."
            )
    known = {k: v for k, v in stored.metafeatures.items() if v is not None} if stored else {}
    return {
        "name": dataset,
        "metafeatures": (question.metafeatures or {}) | known,
        "columns": (stored and stored.columns) or question.columns,
        **{field: value for field, value in own.items() if value},
    }
