"""A session's results become a dataset of the history."""

from typing import Any
from uuid import UUID

from algorank.contract.rankings import Question
from algorank.contract.sessions import Publish, Published
from algorank.db.store import Store
from algorank.errors import Conflict, InvalidInput
from algorank.records import RESULT_DTYPES
from algorank.services.editor import Editor, editing, results_frame
from algorank.services.paging import Row
from algorank.services.sessions.ledger import Entry
from algorank.services.sessions.plan import Plan, read_heading
from algorank.services.sessions.turn import take_turn


def publish(store: Store, session: UUID, request: Publish) -> Published:
    """Happens once. The same call again changes nothing, so it may be retried."""
    with store.transaction() as connection:
        heading = read_heading(connection, session)
    with editing(store, heading.scenario) as editor, take_turn(editor.connection, heading) as turn:
        dataset = request.dataset or turn.published_as or heading.plan.dataset
        if dataset is None:
            raise InvalidInput("dataset: name the dataset that these results are for.")
        if turn.published_as not in (None, dataset):
            raise Conflict(f"This session is published already, as {turn.published_as!r}.")
        results = turn.ledger.results
        if turn.published_as is None:
            _write(editor, heading.plan, dataset, results, merge=request.merge)
            turn.published_as = dataset
        return Published(
            scenario=heading.scenario,
            dataset=dataset,
            results=editor.results.added + editor.results.replaced + editor.results.unchanged,
            revision=editor.conclude(),
        )


def _write(editor: Editor, plan: Plan, dataset: str, results: list[Entry], *, merge: bool) -> None:
    scenario = editor.scenario
    if (scenario.metric, scenario.direction) != (plan.metric, plan.direction):
        raise Conflict(
            f"The session measured {plan.metric!r}, to {plan.direction}, but the scenario has "
            f"since changed to {scenario.metric!r}, to {scenario.direction}."
        )
    if not results:
        raise Conflict("This session has no results yet. Post some, then publish it.")
    stored = editor.datasets.find(dataset)
    if stored and not merge:
        raise Conflict(
            f"The dataset {dataset!r} exists. Choose another name, or set merge to add to it."
        )
    editor.datasets.describe([_description(plan.question, dataset, stored)])
    key = {"dataset": dataset, "repetition": editor.next_repetition(stored.id) if stored else 1}
    rows = ({field: getattr(entry, field, None) for field in RESULT_DTYPES} for entry in results)
    editor.put_results([results_frame(row | key for row in rows)])


def _description(question: Question, dataset: str, stored: Row | None) -> dict[str, Any]:
    """What the session knows of the dataset and the history does not."""
    known = {k: v for k, v in stored.metafeatures.items() if v is not None} if stored else {}
    return {
        "name": dataset,
        "metafeatures": (question.metafeatures or {}) | known,
        "columns": (stored and stored.columns) or question.columns,
    }
