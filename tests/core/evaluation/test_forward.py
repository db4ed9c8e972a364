import numpy as np
import pytest

from algorank import Advisor
from algorank.errors import InvalidInput
from support.customers import month, results_of, tastes

SCORES = tastes(customers=6, months=3, drift=1.0, noise=0.5)


def live_losses(method, workers):
    """Each month, a new advisor knows the months before, and each customer gets two tests."""
    losses = np.empty((6, 2))
    for number in (1, 2):
        advisor = Advisor(results_of(SCORES[:, :number]), method=method)
        for customer, scores in enumerate(SCORES[:, number]):
            asked = {"group": f"c{customer:02}", "time": month(number)}
            session, found = advisor.start_session(budget={"tests": 2}, **asked), []
            team = [session, advisor.join_session(session.id)][:workers]
            while len(found) < 2:
                for worker, test in [(each, each.ask()) for each in team]:
                    found.append(scores[int(test.algorithm[1:])])
                    worker.tell(test.algorithm, score=found[-1])
            losses[customer, number - 1] = scores.max() - max(found)
    return losses


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_the_forward_figures_equal_those_of_live_sessions(workers):
    settings = {"max_tests": 2, "workers": workers, "rankings": False}
    advisor = Advisor(results_of(SCORES))
    report = advisor.evaluate(["auto", "last_best"], folds="forward", settings=settings).report
    assert [(each.dataset, each.fold) for each in report.held_out[:2]] == [
        ("c00 m1", 0),
        ("c00 m2", 1),
    ]
    for row in report.rows[:2]:
        live, estimate = live_losses(row.method, workers), row.estimates["final_loss"]
        assert live.any()
        assert estimate.by_dataset == live.ravel().tolist()
        assert estimate.by_fold == pytest.approx(live.mean(0))
        assert estimate.value == pytest.approx(live.mean())


def test_a_back_test_with_nothing_to_measure_is_refused():
    with pytest.raises(InvalidInput, match="nothing to measure"):
        Advisor(results_of(SCORES)).evaluate(settings={"rankings": False, "sessions": False})
