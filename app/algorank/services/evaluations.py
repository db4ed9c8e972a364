"""Back-tests as background jobs."""

from algorank.contract.evaluations import checked
from algorank.contract.jobs import Evaluation, NewEvaluation
from algorank.db.store import Store
from algorank.services import queue, scenarios
from algorank.services.jobs import EVALUATIONS
from algorank.services.metrics import directions_of
from algorank.services.snapshots import current_snapshot


def start_evaluation(store: Store, scenario: str, request: NewEvaluation) -> Evaluation:
    with store.transaction() as connection:
        row = scenarios.find(connection, scenario)
        request = checked(request, directions_of(row), row.space is not None)
        job = queue.create(connection, scenario, "evaluation", request.model_dump(mode="json"))
        queue.submit(store, connection, job)
        return EVALUATIONS.read(connection, job)


def run_evaluation(store: Store, claim: queue.Claim) -> None:
    from algorank.core.evaluation.backtest import evaluate_results  # slow, and not for the API

    request = NewEvaluation(**claim.request)
    report = evaluate_results(
        current_snapshot(store, claim.scenario).results,
        request.metric,
        request.entries,
        request.folds,
        claim.reporter(store),
        request.settings,
    )
    with store.transaction() as connection:
        claim.succeed(connection, report.model_dump(mode="json"))
