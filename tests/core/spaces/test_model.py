from math import inf, log10

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from algorank.core.goal import Bounds, Goal
from algorank.core.history import Results
from algorank.core.spaces import experience
from algorank.core.spaces import model as model_module
from algorank.core.spaces.model import Observation, SpaceModel, SpaceSearch, point_name
from algorank.core.spaces.space import parse_space
from algorank.errors import LimitExceeded
from algorank.records import RESULT_DTYPES, Algorithm

UNIT = {"type": "float", "low": 0, "high": 1}
SPACE = parse_space(
    {"x": UNIT, "y": UNIT, "rate": {"type": "float", "low": 1e-4, "high": 1, "log": True}}
)
GOAL = Goal(metric="score", direction="maximize")


def hill(point, x=0.8):
    return (
        -((point["x"] - x) ** 2) - (point["y"] - 0.3) ** 2 - (log10(point["rate"]) / 4 + 0.5) ** 2
    )


def seconds(point):
    return 10 ** (2 * point["x"])


def history(objectives, trials=25):
    """A study of random points for each objective. One that returns text gives that status."""
    rng, rows, algorithms = np.random.default_rng(0), [], []
    for name, objective in objectives.items():
        for _ in range(trials):
            point = {key: each.value_at(rng.random()) for key, each in SPACE.root.items()}
            algorithms.append(Algorithm(point_name(point), parameters=point))
            found = objective(point)
            outcome = (
                {"status": found} if isinstance(found, str) else {"status": "ok", "score": found}
            )
            key = {"dataset": name, "algorithm": point_name(point), "repetition": 1}
            rows.append(key | outcome | {"runtime": seconds(point)})
    frame = pd.DataFrame(rows, columns=list(RESULT_DTYPES)).astype(RESULT_DTYPES)
    return Results.of([frame], (), algorithms, metric="score", direction="maximize")


def search(model, objective, trials, **settings):
    observations, proposals = [], []
    for _ in range(trials):
        proposals.append(model.propose(SpaceSearch(tuple(observations), **settings)))
        point = proposals[-1].parameters
        found = objective(point)
        status, score = (found, None) if isinstance(found, str) else ("ok", found)
        observations.append(Observation(point, status, score, seconds({"x": 0} | point)))
    return observations, proposals


def best(observations):
    return max(each.score for each in observations if each.score is not None)


NOTHING = history({})
ALIKE = history({f"s{n}": lambda point, n=n: n + (n + 1) * hill(point) for n in range(5)})


@pytest.fixture(scope="module")
def model():
    return SpaceModel.fit(ALIKE, SPACE, GOAL)


def test_like_studies_lead_straight_to_the_top_whatever_their_level_and_unit(model):
    assert best(search(model, hill, 2)[0]) > -0.01


def test_without_studies_it_finds_the_top_by_itself():
    observations, proposals = search(SpaceModel.fit(NOTHING, SPACE, GOAL), hill, 20)

    assert best(observations) > -0.005
    assert proposals[-1].leans_on == {}
    assert proposals[-1].expected_gain <= proposals[-1].expected_loss < proposals[6].expected_loss


@pytest.mark.slow
def test_a_long_search_polishes_a_sharp_peak():
    def peak(point):
        return -abs(point["x"] - 0.8) - abs(point["y"] - 0.3) - abs(log10(point["rate"]) / 4 + 0.5)

    observations = search(SpaceModel.fit(NOTHING, SPACE, GOAL), peak, 90)[0]

    assert best(observations) > best(observations[:50]) / 2


def test_it_leaves_studies_that_mislead():
    reversed_scores = history({f"s{n}": lambda point: -hill(point) for n in range(5)})

    observations, proposals = search(SpaceModel.fit(reversed_scores, SPACE, GOAL), hill, 25)

    assert best(observations) > -0.01
    assert sum(proposals[0].leans_on.values()) > 0.5 > 5 * sum(proposals[-1].leans_on.values())


def test_it_leans_on_the_studies_that_predict_the_results():
    tops = {"left 1": 0.1, "left 2": 0.1, "right 1": 0.9, "right 2": 0.9}
    mixed = history({name: lambda point, x=x: hill(point, x) for name, x in tops.items()})
    model = SpaceModel.fit(mixed, SPACE, GOAL)

    for side, x in [("left", 0.1), ("right", 0.9)]:
        leaning = search(model, lambda point, x=x: hill(point, x), 8)[1][-1].leans_on
        assert sum(weight for name, weight in leaning.items() if side in name) > 0.7


def test_the_seed_and_the_results_decide_the_proposals(model):
    def points(model, seed):
        return [each.parameters for each in search(model, hill, 5, seed=seed)[0]]

    assert points(model, 1) == points(SpaceModel.fit(ALIKE, SPACE, GOAL), 1) != points(model, 2)


def test_minimising_is_maximising_the_negation():
    negated = history({f"s{n}": lambda point: -hill(point) for n in range(3)})
    plain = history({f"s{n}": hill for n in range(3)})
    minimising = SpaceModel.fit(negated, SPACE, Goal(metric="score", direction="minimize"))

    down = search(minimising, lambda point: -hill(point), 6)[1]

    assert down == search(SpaceModel.fit(plain, SPACE, GOAL), hill, 6)[1]


def test_studies_teach_a_space_that_narrows_adds_and_drops_parameters():
    def without_rate(point):
        return hill(point | {"rate": 0.01})

    other = {
        "x": UNIT | {"low": 0.5},
        "y": UNIT,
        "new": {"type": "categorical", "choices": ["a", "b"]},
    }

    [first] = SpaceModel.fit(
        history({"a": without_rate, "b": without_rate}), parse_space(other), GOAL
    ).rank(1)

    assert first.parameters.keys() == other.keys()
    assert (first.parameters["x"], first.parameters["y"]) == pytest.approx((0.8, 0.3), abs=0.15)


@pytest.mark.parametrize("status", ["crash", "pruned"])
def test_it_avoids_where_trials_failed_or_were_pruned(status):
    def objective(point):
        return status if point["x"] > 0.5 else -abs(point["y"] - 0.3)

    taught = SpaceModel.fit(history({"a": objective, "b": objective}), SPACE, GOAL)
    untaught = search(SpaceModel.fit(NOTHING, SPACE, GOAL), objective, 20)[0]

    assert all(entry.parameters["x"] <= 0.5 for entry in taught.rank(3 if status == "crash" else 1))
    assert sum(each.status == status for each in untaught[8:]) <= 3


def test_it_leaves_a_plateau_for_a_branch_that_it_has_not_tried():
    kinds = {"type": "categorical", "choices": ["flat", "peaked"]}
    space = parse_space({"kind": kinds, "x": UNIT, "y": UNIT | {"when": {"kind": ["peaked"]}}})
    plateau = [Observation({"kind": "flat", "x": x}, "ok", 0.7) for x in (0.1, 0.3, 0.5, 0.7, 0.9)]
    poor = Observation({"kind": "peaked", "x": 0.1, "y": 0.1}, "ok", 0.5)

    proposal = SpaceModel.fit(NOTHING, space, GOAL).propose(SpaceSearch([*plateau, poor]))

    assert proposal.parameters["kind"] == "peaked"


def test_a_constraint_is_learned_and_kept():
    goal = GOAL.model_copy(update={"constraints": {"runtime": Bounds(max=10)}})

    observations, proposals = search(SpaceModel.fit(ALIKE, SPACE, goal), hill, 8)

    allowed = [each for each in observations if each.runtime <= 10]
    assert len(allowed) >= 5
    assert best(allowed) > hill({"x": 0.45, "y": 0.3, "rate": 0.01})
    for observation, proposal in zip(observations, proposals, strict=True):
        assert proposal.expected_runtime == pytest.approx(observation.runtime, rel=0.2)


def test_the_chance_of_being_allowed_follows_the_forecast():
    goal = GOAL.model_copy(update={"constraints": {"runtime": Bounds(max=10)}})
    points = [{"x": x, "y": 0.5, "rate": 0.01} for x in (0.2, 0.5, 0.8)]

    quick, borderline, slow = SpaceModel.fit(ALIKE, SPACE, goal).predict(points)

    assert quick.chance_allowed > 0.9 > borderline.chance_allowed > 0.1 > slow.chance_allowed
    assert SpaceModel.fit(NOTHING, SPACE, goal).predict(points)[0].chance_allowed is None


def test_a_further_objective_spreads_the_trials_along_the_front():
    goal = GOAL.model_copy(update={"objectives": {"runtime": "minimize"}})

    observations = search(SpaceModel.fit(ALIKE, SPACE, goal), hill, 10)[0]

    on_ridge = [
        each.parameters["x"] for each in observations if abs(each.parameters["y"] - 0.3) < 0.2
    ]
    assert np.histogram(on_ridge, [0, 0.25, 0.5, 1])[0].all()


def test_time_as_the_cost_prefers_quick_points_and_none_starts_that_cannot_end(model):
    def spent(**settings):
        return sum(each.runtime for each in search(model, hill, 4, **settings)[0])

    one = search(model, hill, 1)[0]

    assert spent(cost="seconds") < 0.7 * spent(cost="tests")
    assert model.propose(SpaceSearch(one, seconds_left=5)).expected_runtime < 5
    too_late = model.propose(SpaceSearch(one, seconds_left=0.01))
    assert (too_late.parameters, too_late.exhausted) == (None, False)


def test_a_finite_space_is_searched_once_and_to_its_end():
    space = parse_space(
        {
            "kind": {"type": "categorical", "choices": [None, [1, 2]]},
            "depth": {"type": "int", "low": 1, "high": 8, "step": 3, "when": {"kind": [[1, 2]]}},
            "share": {
                "type": "float",
                "low": 0.1,
                "high": 0.3,
                "step": 0.1,
                "when": {"depth": [7]},
            },
        }
    )
    model = SpaceModel.fit(NOTHING, space, GOAL)

    points = [entry.parameters for entry in model.rank(10)]

    assert sorted(map(point_name, points)) == [
        "depth=1, kind=[1, 2]",
        "depth=4, kind=[1, 2]",
        *(f"depth=7, kind=[1, 2], share={share}" for share in (0.1, 0.2, 0.3)),
        "kind=None",
    ]
    assert model.propose(SpaceSearch(excluded=frozenset(map(point_name, points)))).exhausted


def test_past_the_limits_it_refuses(model, monkeypatch):
    monkeypatch.setattr(experience, "MAX_CELLS", 374)
    with pytest.raises(LimitExceeded, match="125 past trials by 3 numbers"):
        SpaceModel.fit(ALIKE, SPACE, GOAL)
    monkeypatch.setattr(model_module, "MAX_STUDIES", 4)
    with pytest.raises(LimitExceeded, match="at most 4 past studies"):
        SpaceModel.fit(ALIKE, SPACE, GOAL)
    with pytest.raises(LimitExceeded, match="at most 100 points"):
        model.rank(101)


DISTRIBUTIONS = st.sampled_from(
    [
        UNIT,
        {"type": "float", "low": 1000.0, "high": 1000.001},
        {"type": "float", "low": 1e-12, "high": 1e12, "log": True},
        {"type": "float", "low": -1, "high": 1, "step": 0.3},
        {"type": "float", "low": 2, "high": 2},
        {"type": "int", "low": 1, "high": 2**40, "log": True},
        {"type": "int", "low": -5, "high": 50, "step": 10},
        {"type": "categorical", "choices": [1, 1.0, True, "1"]},
        {"type": "categorical", "choices": [64, 0.5, 16]},
    ]
)
OUTCOMES = st.sampled_from(["crash", "pruned", 0.0, 1.0, 1.0, 1e-300, -1e308, 0.5])


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@settings(max_examples=15, deadline=None, derandomize=True, phases=[Phase.generate])
@given(
    st.tuples(DISTRIBUTIONS, DISTRIBUTIONS),
    st.lists(OUTCOMES, min_size=4, max_size=9),
    st.sampled_from([NOTHING, ALIKE]),
    st.sampled_from(
        [{}, {"constraints": {"size": Bounds(min=0)}}, {"objectives": {"size": "maximize"}}]
    ),
)
def test_any_results_give_new_points_of_the_space(distributions, outcomes, past, aims):
    child, other = distributions
    parent = {"type": "categorical", "choices": ["a", "b"]}
    space = parse_space(
        {"x": child | {"when": {"kind": ["a"]}}, "kind": parent, "z": other, "y": UNIT}
    )
    model = SpaceModel.fit(past, space, GOAL.model_copy(update=aims))
    observations, pending = [], [model.propose(SpaceSearch()).parameters]
    for outcome in outcomes:
        proposal = model.propose(SpaceSearch(observations, pending, cost="seconds"))
        point = proposal.parameters

        assert point_name(space.check(point)) == point_name(point)
        assert ("x" in point) == (point["kind"] == "a")
        assert point_name(point) not in map(
            point_name, pending + [o.parameters for o in observations]
        )
        assert all(
            0 <= each < inf for each in (proposal.expected_gain or 0, proposal.expected_loss or 0)
        )
        status, score = (outcome, None) if isinstance(outcome, str) else ("ok", outcome)
        sizes = {} if score is None else {"size": score}
        observations.append(Observation(pending.pop(), status, score, 0.0, sizes))
        pending.append(point)
