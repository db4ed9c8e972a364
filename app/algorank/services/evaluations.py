"""Back-tests as background jobs."""

from algorank.contract.jobs import Evaluation, NewEvaluation
from algorank.core.registry import resolve
from algorank.db.store import Store
from algorank.services import queue, scenarios
from algorank.services.jobs import EVALUATIONS
from algorank.services.snapshots import current_snapshot


def start_evaluation(store: Store, scenario: str, request: NewEvaluation) -> Evaluation:
    for choice in request.methods:
        resolve(choice.method, choice.options)
    with store.transaction() as connection:
        scenarios.find(connection, scenario)
        job = queue.create(connection, scenario, "evaluation", request.model_dump(mode="json"))
        queue.submit(store, connection, job)
        return EVALUATIONS.read(connection, job)


def run_evaluation(store: Store, claim: queue.Claim) -> None:
    from algorank.core.evaluation.backtest import evaluate  # slow to import; the API never needs it

    request = NewEvaluation(**claim.request)
    report = evaluate(
        current_snapshot(store, claim.scenario).history,
        [(choice.method, choice.options) for choice in request.methods],
        request.folds,
        claim.reporter(store),
        request.settings,
    )
    with store.transaction() as connection:
        claim.succeed(connection, report.model_dump(mode="json"))
