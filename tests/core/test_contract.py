"""What every method in the registry owes its users, under every choice among its options."""

from dataclasses import astuple, replace
from functools import cache
from itertools import count

import numpy as np
import pytest
from numpy.testing import assert_equal

from algorank.core.curves.base import SampleMethod
from algorank.core.evaluation.recording import Recording
from algorank.core.evaluation.replay import replay
from algorank.core.explain import explain
from algorank.core.method import Strategy
from algorank.core.model import Model
from algorank.core.query import Query, Search
from algorank.core.registry import METHODS
from algorank.core.storage import pack, unpack
from algorank.errors import InvalidInput, MissingData
from algorank.records import Algorithm
from support.worlds import SAMPLE_SIZES, make_world

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def option_schemas(name):
    return METHODS[name].options_type.model_json_schema()["properties"]


def variants():
    for name in METHODS:
        yield pytest.param(name, {}, id=name)
        for option, schema in option_schemas(name).items():
            for choice in schema.get("enum", ()):
                if choice != schema["default"]:
                    yield pytest.param(name, {option: choice}, id=f"{name}-{option}={choice}")


every_method = pytest.mark.parametrize("name", METHODS)
every_variant = pytest.mark.parametrize(("name", "options"), list(variants()))

USUAL, SMALL = make_world(32), make_world(10)
ROUGH = USUAL.failing(USUAL.some_cells(0.05, seed=1)).where(USUAL.some_cells(0.85, seed=2))
NEW = make_world(1, seed=9)


def with_gaps_in_metafeatures(world):
    datasets = [
        replace(dataset, metafeatures=dataset.metafeatures | {"signal": None, "empty": None})
        for dataset in world.datasets[::2]
    ]
    return replace(world, datasets=[*datasets, *world.datasets[1:-1:2]])


def with_scores(change):
    return lambda world: world.having(score=change(world.results["score"]))


# Each bends the history and the new dataset alike.
ODDITIES = {
    "ties": with_scores(lambda scores: scores.round(1)),
    "all tied": with_scores(lambda scores: 0.7),
    "all zero": with_scores(lambda scores: 0.0),
    "huge scores": with_scores(lambda scores: np.where(scores > 0.7, 1e308, -1e308)),
    "tiny scores": with_scores(lambda scores: scores * 1e-200),
    "one algorithm": lambda w: replace(
        w.where(w.results["algorithm"] == "a0"), algorithms=w.algorithms[:1]
    ),
    "one dataset": lambda w: w.where(w.results["dataset"] == "d000"),
    "two datasets": lambda w: w.where(w.results["dataset"].isin(["d000", "d001"])),
    "one group": lambda w: w.described(group="all"),
    "all failed": lambda w: w.failing(w.results["sample_size"].isna()),
    "sparse": lambda w: w.where(w.some_cells(0.35, seed=3)),
    "never run": lambda w: w.where(w.results["algorithm"] != "a2"),
    "wild runtimes": lambda w: w.having(runtime=np.where(w.some_cells(0.5, seed=4), 0, 1e9)),
    "constant metafeatures": lambda w: w.described(metafeatures={"signal": 1e308}),
    "gaps in metafeatures": with_gaps_in_metafeatures,
}
LACKS = {
    "metafeatures": lambda w: w.described(metafeatures={}),
    "columns": lambda w: w.described(columns=None),
    "fold": lambda w: w.where(w.results["fold"].isna()),
    "sample_size": lambda w: w.where(w.results["sample_size"].isna()),
    "runtimes": lambda w: w.having(runtime=np.nan),
    "parameters": lambda w: replace(w, algorithms=[Algorithm(a.name) for a in w.algorithms]),
}
# Their fit is a few array operations, or one call of compiled code.
FITTED_IN_ONE_STEP = {
    "active_testing",
    "art_forest",
    "average_rank",
    "last_best",
    "best_on_sample",
    "case_based",
    "clustering_tree",
    "curve_matching",
    "knn",
    "pcc",
    "performance_model",
    "portfolio",
    "successive_halving",
    "surrogate",
}


@cache
def history_of(world):
    return world.history()


@cache
def bent(bend):
    return bend(SMALL).history(), bend(NEW).history()


@cache
def rough_twins():
    return ROUGH.shuffled().history(), ROUGH.flipped().history()


@cache
def queries(new):
    return Recording(new, 0).query(SAMPLE_SIZES[:3]), Query({"noise": 0.0}), Query()


def answers(model, new):
    """All that a user sees of a model: rankings, sessions and text."""
    everything, sessions = np.ones(len(new.algorithms), dtype=bool), []
    if isinstance(model.method, Strategy):  # any other session walks down the ranking
        sessions = [
            replay(model, new, 0, cost="tests", max_tests=4),
            replay(model, new, 0, cost="seconds", max_tests=4, workers=2, allow_samples=True),
        ]
    return {
        "rankings": [explain(model, query, everything).prediction for query in queries(new)],
        "sessions": [[step.proposal for step in trace.steps] for trace in sessions],
        "text": [model.method.describe() or "", *model.method.warnings()],
    }


def assert_same(first, second):
    def plain(seen):
        return seen | {"rankings": [astuple(prediction) for prediction in seen["rankings"]]}

    assert_equal(plain(first), plain(second))


def assert_sound(seen, history):
    for prediction in seen["rankings"]:
        figures = [prediction.merit, prediction.expected, prediction.low, prediction.high]
        if prediction.expected is None:  # a score is that of a success
            assert np.isnan(history.successes).all()
            figures = [prediction.merit, *np.zeros((3, len(history.algorithms)))]
        assert np.shape(figures) == (4, len(history.algorithms))
        assert np.isfinite(figures).all()
        assert (np.diff([figures[2], figures[1], figures[3]], axis=0) >= 0).all()
        assert prediction.chance_best.min() >= 0
        assert prediction.chance_best.sum() == pytest.approx(1)
        assert prediction.runtime is None or np.isfinite(prediction.runtime).all()
        assert all(isinstance(text, str) for text in (*prediction.reasons, *prediction.warnings))
    for proposals in seen["sessions"]:
        picks = [proposal.pick for proposal in proposals]
        assert len(set(picks)) == len(picks)
        assert any(pick.sample_size is None for pick in picks)
        figures = [figure for proposal in proposals for figure in astuple(proposal)[1:]]
        assert all(figure is None or 0 <= figure < np.inf for figure in figures)


@pytest.mark.slow
@every_variant
def test_answers_depend_on_the_content_of_the_history_alone(name, options):
    history, new = history_of(ROUGH), history_of(NEW)
    model = Model.fit(history, name, options)
    seen = answers(model, new)
    assert_sound(seen, history)

    stored = history, name, options, unpack(pack(model.method.state))
    assert_same(answers(Model.restore(*stored), new), seen)
    for twin in rough_twins():  # each is a second fit with the same seed, too
        assert_same(answers(Model.fit(twin, name, options), new), seen)


@pytest.mark.slow
@every_variant
def test_odd_histories_get_sound_answers(name, options):
    # A variant meets the oddities that break arithmetic; the defaults meet them all.
    chosen = ["all tied", "huge scores", "one algorithm", "one dataset", "sparse"]
    for oddity in chosen if options else ODDITIES:
        history, new = bent(ODDITIES[oddity])
        try:
            assert_sound(answers(Model.fit(history, name, options), new), history)
        except Exception as error:
            error.add_note(f"The history: {oddity}")
            raise


@pytest.mark.slow
@every_method
@pytest.mark.parametrize("lack", LACKS)
def test_a_method_does_without_or_says_what_to_add(name, lack):
    history, new = bent(LACKS[lack])
    try:
        model = Model.fit(history, name)
    except MissingData as error:
        message = str(error)
    else:
        assert_sound(answers(model, new), history)
        return
    assert "Add " in message
    assert lack.rstrip("s") in message


@pytest.mark.parametrize("name", [name for name in METHODS if METHODS[name].needs_results])
def test_an_algorithm_that_always_wins_is_ranked_first(name):
    results = SMALL.results
    history = SMALL.having(score=results["score"] + 0.3 * (results["algorithm"] == "a3")).history()
    query = Recording(history, 0).query(SAMPLE_SIZES[:3])
    assert Model.fit(history, name).predict(query).merit.argmax() == 3


def reported_shares(name, **options):
    shares = []
    history = replace(history_of(USUAL))  # a copy, for which no meta-rules are cached
    Model.fit(history, name, options, shares.append)
    assert shares == sorted(shares)
    assert all(0 < share <= 1 for share in shares)
    return shares


@every_method
def test_a_fit_of_several_steps_reports_its_progress(name):
    assert bool(reported_shares(name)) == (name not in FITTED_IN_ONE_STEP)


@pytest.mark.parametrize("name", [name for name in METHODS if "meta_rules" in option_schemas(name)])
def test_meta_rules_report_each_pair_in_the_first_half_of_the_progress(name):
    shares = reported_shares(name, meta_rules="per_pair")
    assert shares[:10] == pytest.approx(np.arange(1, 11) / 20)


def session_with_a_skip(model, cost, workers, skip_after):
    """A client skips what it is offered after so many results. Returns that, and later picks."""
    recording, picks, skipped = Recording(history_of(NEW), 0), [], None
    search = Search(recording.query(), recording.candidates, cost=cost, allow_samples=True)
    while (pick := model.propose(search).pick) or search.pending:
        if pick and skipped is None and len(search.outcomes) >= skip_after:
            skipped, picks = pick.algorithm, []
            candidates = search.candidates & (np.arange(len(search.candidates)) != skipped)
            search = replace(search, candidates=candidates)
            continue
        if pick:
            assert pick not in picks
            picks.append(pick)
            search = replace(search, pending=(*search.pending, pick))
        if not pick or len(search.pending) == workers:
            outcomes = (*search.outcomes, recording.outcome(search.pending[0]))
            search = replace(search, outcomes=outcomes, pending=search.pending[1:])
    return skipped, picks, search


@every_method
def test_a_skipped_algorithm_is_never_proposed_again_and_all_others_are(name):
    model, had_a_sample = Model.fit(history_of(SMALL), name), False
    for cost, workers in ("tests", 1), ("seconds", 3):
        for skip_after in count():  # at every point of the session
            skipped, later, search = session_with_a_skip(model, cost, workers, skip_after)
            if skipped is None:
                break
            assert skipped not in [pick.algorithm for pick in later]
            tested = sorted(outcome.algorithm for outcome in search.full_outcomes)
            assert tested == np.flatnonzero(search.candidates).tolist()
            had_a_sample |= any(outcome.algorithm == skipped for outcome in search.outcomes)
        assert skip_after > 1
    assert had_a_sample or not isinstance(model.method, SampleMethod)


@every_method
def test_options_are_described_and_bounded(name):
    assert METHODS[name].__doc__
    for option, schema in option_schemas(name).items():
        assert schema.get("description"), option
        assert "default" in schema, option
        for branch in schema.get("anyOf", [schema]):
            if branch.get("type") in ("integer", "number"):
                assert branch.keys() & {"minimum", "exclusiveMinimum"}, option
                assert branch.keys() & {"maximum", "exclusiveMaximum"}, option
    with pytest.raises(InvalidInput, match="Its options are"):
        Model.fit(history_of(SMALL), name, {"no_such_option": 1})
