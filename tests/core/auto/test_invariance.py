"""For a metric with no known range, the unit, the zero and the direction change no choice."""

import numpy as np
import pytest

from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import replay
from algorank.core.model import Model, best_first
from algorank.records import Algorithm
from support.histories import history_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

PAST, NEW, ALGORITHMS = 16, 2, 8
SHAPES = {
    "around zero": lambda values, rng: values,
    "below a ceiling": lambda values, rng: np.minimum(0.9 + 0.1 * np.tanh(values), 0.99),
    "errors of all sizes": lambda values, rng: (
        -np.exp(values / 5 + rng.uniform(-6, 6, (len(values), 1)))
    ),
}


def answers(seed, shape, factor, shift):
    """Sessions on a random history with gaps and crashes, whose scores are mapped as given."""
    rng, n = np.random.default_rng(seed), PAST + NEW
    traits = rng.normal(size=(n, 2))
    values = traits @ rng.normal(size=(2, ALGORITHMS)) + rng.normal(0, 0.3, (n, ALGORITHMS))
    values = SHAPES[shape](values, rng)
    fate = rng.random(values.shape)
    cells = np.where(fate < 0.1, None, np.where(fate > 0.9, np.nan, factor * values + shift))
    history = history_of(
        cells,
        rng.lognormal(size=values.shape),
        traits,
        [Algorithm(f"a{j:03}", "family", {"x": j}) for j in range(ALGORITHMS)],
        direction="maximize" if factor > 0 else "minimize",
        failure_score=factor * (values.min() - 3) + shift if seed % 2 else None,
    )
    model, choices, figures = Model.fit(history.take(range(PAST)), "auto"), [], []
    for row in range(PAST, n):
        recording = Recording(history, row)
        choices.append(best_first(model.predict(recording.query()).merit, recording.candidates))
        for cost in "tests", "seconds":
            said = [step.proposal for step in replay(model, history, row, cost=cost).steps]
            choices.append([each.pick.algorithm for each in said])
            figures += [(each.expected_gain, each.expected_loss) for each in said]
    return np.concatenate(choices).tolist(), np.array(figures) / abs(factor)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("shape", SHAPES)
def test_scaling_shifting_or_reversing_the_scores_changes_no_choice(shape, seed):
    choices, figures = answers(seed, shape, 1, 0)
    rng = np.random.default_rng(seed)
    for sign in 1, -1:
        factor = sign * 10 ** rng.uniform(-9, 9)
        other_choices, other_figures = answers(seed, shape, factor, factor * rng.normal(0, 100))
        assert other_choices == choices
        assert other_figures == pytest.approx(figures, rel=0.01, abs=1e-4 * figures.max())
