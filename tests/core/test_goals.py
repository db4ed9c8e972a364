"""Rankings and sessions that keep constraints and further objectives in mind."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from algorank.core.goal import Bounds, Goal
from algorank.core.history import Results
from algorank.core.model import Model
from algorank.core.query import Outcome, Pick, Query, Search
from algorank.core.question import Question
from algorank.core.ranking import rank
from algorank.records import Algorithm, Dataset, metric_column
from support.histories import results_frame

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

# Each algorithm is better than the one before it, and takes twice as long.
STEPS = np.arange(10)
SCORES, SECONDS = 0.7 + 0.02 * STEPS, 2.0**STEPS
METRICS = {"latency": "minimize", "needs_gpu": "minimize", "memory": "minimize"}


@cache
def fitted(method="auto", datasets=16):
    rng, sizes = np.random.default_rng(0), np.geomspace(0.1, 10, datasets)
    noise = rng.normal(size=(2, datasets, len(STEPS)))
    scores = SCORES + rng.normal(0, 0.02, (datasets, 1)) + 0.002 * noise[0]
    seconds = np.outer(sizes, SECONDS) * np.exp(0.05 * noise[1])
    frame = results_frame(
        {"dataset": f"d{i}", "algorithm": f"a{j}", "score": score, "runtime": seconds[i, j]}
        for (i, j), score in np.ndenumerate(scores)
    )
    frame[metric_column("latency")] = (SECONDS * np.exp(0.05 * noise[1])).ravel()
    frame[metric_column("needs_gpu")] = np.tile(STEPS > 6, datasets).astype(float)
    described = [Dataset(f"d{i}", {"size": size}) for i, size in enumerate(sizes)]
    algorithms = [Algorithm(f"a{j}", parameters={"depth": int(j)}) for j in STEPS]
    results = Results.of(
        [frame], described, algorithms, metric="score", direction="maximize", metrics=METRICS
    )
    return replace(Model.fit(results.matrix(), method), results=results)


def goal(objectives=None, **constraints):
    bounds = {name: Bounds(**each) for name, each in constraints.items()}
    return Goal(
        metric="score", direction="maximize", constraints=bounds, objectives=objectives or {}
    )


def session(wanted, tests, model=None, slowness=1.0):
    model, search = model or fitted(), Search(Query(), np.ones(10, dtype=bool), goal=wanted)
    for _ in range(tests):
        j = model.propose(search).pick.algorithm
        values = dict.fromkeys(["runtime", "latency", "memory"], slowness * SECONDS[j])
        outcome = Outcome(j, SCORES[j], values["runtime"], values=values | {"score": SCORES[j]})
        search = replace(search, outcomes=(*search.outcomes, outcome))
    return search


def picks(*arguments, **others):
    return [outcome.algorithm for outcome in session(*arguments, **others).outcomes]


def ranked(wanted, model=None, **question):
    return rank(model or fitted(), Question(**question), goal=wanted)


def test_a_goal_without_limits_changes_nothing():
    assert picks(goal(), 10) == picks(None, 10)
    assert ranked(goal()) == ranked(None)
    assert ranked(None).ranking[0].chance_allowed is None


@pytest.mark.parametrize("method", ["auto", "average_rank", "portfolio", "active_testing"])
def test_no_method_leads_with_what_is_not_allowed(method):
    wanted = goal(latency={"max": 23})
    assert picks(wanted, 1, fitted(method))[0] <= 4
    assert sorted(picks(wanted, 10, fitted(method))) == list(STEPS)
    entries = ranked(wanted, fitted(method)).ranking
    assert {entry.algorithm for entry in entries[:5]} == {"a0", "a1", "a2", "a3", "a4"}
    assert entries[0].chance_allowed > 0.7
    assert entries[-1].chance_allowed < 0.05


def test_the_best_allowed_algorithm_is_found_at_once_and_leaves_little_to_gain():
    search = session(goal(latency={"max": 23}), 2)
    assert search.best.algorithm == 4
    assert fitted().propose(search).expected_loss < 0.005
    assert fitted().propose(replace(search, goal=None)).expected_loss > 0.05


@pytest.mark.parametrize(("slowness", "best"), [(1 / 8, 7), (8, 1)])
def test_a_session_learns_its_own_machine(slowness, best):
    assert session(goal(runtime={"max": 23}), 3, slowness=slowness).best.algorithm == best


def test_a_metric_that_the_history_lacks_is_learned_from_the_session():
    wanted = goal(memory={"max": 5})
    assert picks(None, 6) == [9, 8, 7, 6, 5, 4]
    assert session(wanted, 6).best.algorithm == 2
    assert fitted().propose(session(wanted, 0)).chance_allowed is None
    assert fitted().propose(session(wanted, 1)).chance_allowed < 0.5
    answer = ranked(wanted)
    assert answer.ranking[0].chance_allowed is None
    assert "no values of 'memory'" in answer.warnings[-1]


def test_a_timeout_past_the_limit_shows_what_is_slow_and_a_quick_crash_does_not():
    def after(seconds):
        search = session(goal(runtime={"max": 23}), 0)
        return fitted().propose(replace(search, outcomes=(Outcome(4, np.nan, seconds),))).pick

    assert after(160).algorithm < 3 <= after(0.01).algorithm


def test_a_pending_test_that_cannot_be_allowed_does_not_hide_the_gain_of_others():
    search = replace(session(goal(latency={"max": 23}), 0), pending=(Pick(9),))
    proposal = fitted().propose(search)
    assert proposal.pick.algorithm in (3, 4)
    assert proposal.expected_gain > 0.03


def test_chances_follow_the_metafeatures():
    def leader(size):
        return ranked(goal(runtime={"max": 23}), metafeatures={"size": size}).ranking[0].algorithm

    assert leader(8) < "a2" < "a5" < leader(0.125)


def test_a_value_on_the_bound_is_allowed():
    first = ranked(goal(needs_gpu={"max": 0})).ranking[0]
    assert (first.algorithm, first.chance_allowed > 0.95, first.chance_best > 0.8) == ("a6", 1, 1)


def test_bounds_on_both_sides_and_on_the_score_itself_count():
    entries = ranked(goal(latency={"min": 3, "max": 100}, score={"min": 0.77})).ranking
    likely = {entry.algorithm for entry in entries if entry.chance_allowed > 0.5}
    assert likely == {"a4", "a5", "a6"}


def test_where_nothing_is_likely_the_ranking_says_so_and_a_session_tries_the_nearest():
    wanted = goal(latency={"max": 0.1})
    answer = ranked(wanted)
    assert answer.ranking[0].algorithm == "a0"
    assert "No algorithm is likely" in answer.warnings[-1]
    assert picks(wanted, 1)[0] <= 2


def test_one_past_dataset_gives_no_certainty():
    entries = ranked(goal(latency={"max": 23}), fitted(datasets=1)).ranking
    chances = {entry.algorithm: entry.chance_allowed for entry in entries}
    assert 0.05 < chances["a5"] < 0.5 < chances["a4"] < 0.95


def test_objectives_spread_the_tests_along_the_front():
    tested = picks(goal({"latency": "minimize"}), 4)
    assert min(tested) <= 3
    assert max(tested) >= 7


def test_with_objectives_the_expected_front_leads_the_ranking():
    entries = ranked(goal({"needs_gpu": "minimize"})).ranking
    assert [entry.algorithm for entry in entries[:3]] == ["a9", "a6", "a8"]


@pytest.mark.parametrize("seed", range(8))
def test_any_values_and_bounds_give_chances_and_a_session_that_tries_everything_once(seed):
    rng = np.random.default_rng(seed)
    odd = [0.0, -3.0, 1e-12, 7.0, 7.0, 1e300, -1e300]
    names = [str(name) for name in rng.permutation(["runtime", "score", *METRICS])]
    low, high = sorted(rng.choice(odd, 2).tolist())
    constraints = {names[0]: {"min": low, "max": high}, names[1]: {"max": high}}
    wanted = goal(dict.fromkeys(names[1 : 1 + seed % 3], "minimize"), **constraints)
    model = fitted(datasets=(1, 16)[seed % 2])
    search = Search(Query(), np.ones(10, dtype=bool), goal=wanted)
    while pick := (proposal := model.propose(search)).pick:
        chances = model.limits.chances(search, wanted)
        assert ((chances >= 0) & (chances <= 1)).all()
        assert 0 <= proposal.expected_gain <= proposal.expected_loss < 1
        values = {name: float(rng.choice(odd)) for name in names if rng.random() < 0.8}
        outcome = Outcome(pick.algorithm, rng.choice([0.7, 0.8, np.nan]), values=values)
        search = replace(search, outcomes=(*search.outcomes, outcome))
    assert sorted(outcome.algorithm for outcome in search.outcomes) == list(STEPS)
    assert len(ranked(wanted, model).ranking) == 10
