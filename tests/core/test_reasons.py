import numpy as np

from algorank.core.method import Prediction
from algorank.core.query import Query
from algorank.core.reasons import BY_GOAL, plain_reasons
from support.histories import history_of

ORDER = np.arange(3)


def reasons(expected, similar=(), has_goal=False):
    history = history_of([[1, 2, 3], [1, 1, 3], [None, 2, 3], [np.nan, 1, 2]], direction="minimize")
    prediction = Prediction(-ORDER, expected=-np.array(expected))
    return plain_reasons(history, Query(), prediction, ORDER, similar, has_goal=has_goal)


def test_the_first_choice_is_judged_on_the_datasets_like_the_users():
    assert reasons([1, 2, 3], similar=[1, 0, 3]) == [
        "Your dataset is most like d001, d000 and d003.",
        "On those like yours, a000 beat 88% of the other algorithms, on average. "
        "On all 3 past datasets that it ran on, it beat 58%.",
    ]


def test_an_order_that_departs_from_the_scores_is_explained():
    _, why = reasons([0.1, 0.20002, 0.20001])
    assert why.startswith("a002 comes after a001 although its expected score is better (0.20001 ")
    assert reasons([0.1, 0.3, 0.2], has_goal=True)[-1] == BY_GOAL
