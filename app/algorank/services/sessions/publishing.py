"""A session's results become a dataset of the history."""

from typing import Any
from uuid import UUID

from algorank.contract.sessions import Publish, Published
from algorank.db.store import Store
from algorank.errors import Conflict, InvalidInput
from algorank.records import RESULT_DTYPES
from algorank.services.editor import Editor, editing, results_frame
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
    described = plan.question.model_dump(include={"metafeatures", "columns"}, exclude_none=True)
    editor.datasets.describe([{"name": dataset, **described}])
    if not (merge or editor.datasets.changes.added):
        raise Conflict(
            f"The dataset {dataset!r} exists. Choose another name, or set merge to add to it."
        )
    editor.put_results([results_frame(_result(dataset, entry) for entry in results)])


def _result(dataset: str, entry: Entry) -> dict[str, Any]:
    return {field: getattr(entry, field, None) for field in RESULT_DTYPES} | {"dataset": dataset}
