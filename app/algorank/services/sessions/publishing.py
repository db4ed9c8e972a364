"""A session's results become a dataset of the history."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from algorank.contract.sessions import Publish, Published
from algorank.core.question import Question
from algorank.core.sessions.state import Trial
from algorank.core.sessions.study import Study
from algorank.db.store import Store
from algorank.db.tables import sessions
from algorank.errors import Conflict, InvalidInput
from algorank.services.editor import Editor, editing, results_frame
from algorank.services.paging import Row
from algorank.services.sessions import rows


def publish(store: Store, session: UUID, request: Publish) -> Published:
    """Happens once. The same call again changes nothing, so it may be retried."""
    with store.transaction() as connection:
        header = rows.read_header(connection, session)
    with editing(store, header.scenario) as editor:
        locked = rows.lock(editor.connection, header)
        dataset = request.dataset or locked.published_as or header.study.dataset
        if dataset is None:
            raise InvalidInput("dataset: name the dataset that these results are for.")
        if locked.published_as not in (None, dataset):
            raise Conflict(f"This session is published already, as {locked.published_as!r}.")
        if locked.published_as is None:
            state = rows.read_state(editor.connection, header, locked.stop_reason)
            _write(editor, header.study, dataset, state.results.values(), merge=request.merge)
            mark = sessions.update().values(published_as=dataset)
            editor.connection.execute(mark.where(sessions.c.id == session))
        return Published(
            scenario=header.scenario,
            dataset=dataset,
            results=editor.results.added,
            revision=editor.conclude(),
        )


def _write(
    editor: Editor, study: Study, dataset: str, results: Collection[Trial], *, merge: bool
) -> None:
    scenario = editor.scenario
    if (scenario.metric, scenario.direction) != (study.metric, study.direction):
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
    key = {"dataset": dataset, "repetition": editor.next_repetition(stored.id) if stored else 1}
    editor.put_results([results_frame(key | _result(trial) for trial in results)])


def _result(trial: Trial) -> dict[str, Any]:
    measured = {
        name: getattr(trial, name) for name in ("score", "runtime", "status", "sample_size")
    }
    return {"algorithm": trial.algorithm.name, **measured}


def _description(question: Question, dataset: str, stored: Row | None) -> dict[str, Any]:
    """What the session knows of the dataset and the history does not."""
    known = {k: v for k, v in stored.metafeatures.items() if v is not None} if stored else {}
    return {
        "name": dataset,
        "metafeatures": (question.metafeatures or {}) | known,
        "columns": (stored and stored.columns) or question.columns,
    }
