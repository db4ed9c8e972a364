"""What only an `Advisor` does. `interface/` has all that it shares with a server."""

import copy
import pickle
import subprocess
import sys

import pandas as pd
import pytest

import algorank
from algorank import Advisor, Conflict, InvalidInput
from support.service import ACCURACY, ladder

LONG = pd.DataFrame(ladder())
WIDE = LONG.pivot(index="dataset", columns="algorithm", values="score")


def order(advisor):
    return "".join(entry.algorithm for entry in advisor.rank().ranking)


@pytest.mark.parametrize("frame", [LONG, WIDE, WIDE.reset_index()])
def test_a_data_frame_is_read_as_its_file_would_be(frame):
    assert order(Advisor(frame, **ACCURACY)) == "abcd"
    assert order(Advisor(frame, metric="error", direction="minimize")) == "dcba"


def test_it_takes_the_options_of_an_import_and_of_a_method(tmp_path):
    LONG.rename(columns={"score": "x"}).to_csv(file := tmp_path / "past.csv", index=False)
    method = {"method": "average_rank", "options": {"q": 1}}
    advisor = Advisor(file, score_column="x", method=method, **ACCURACY)
    assert (order(advisor), advisor.scenario.name) == ("dcba", "past")
    assert list(tmp_path.iterdir()) == [file]


def test_repeated_rows_are_repetitions_with_a_warning():
    again = LONG[LONG["algorithm"] == "d"].assign(score=1.0)
    with pytest.warns(UserWarning, match="further repetition"):
        advisor = Advisor(pd.concat([LONG, again]), **ACCURACY)
    assert advisor.scenario.counts.results == len(LONG) + len(again)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (LONG, {}, "metric and direction"),
        (LONG, ACCURACY | {"method": "best"}, "no method 'best'"),
        (LONG, ACCURACY | {"score_colum": "x"}, "score_colum: There is no such field"),
        (LONG, ACCURACY | {"space": {"C": {}}}, "space is not valid at C"),
        ("starter-clasification", {}, "starter-classification"),
        ("starter-classification", {"direction": "minimize"}, "direction is maximize"),
    ],
)
def test_what_cannot_be_used_is_refused_at_once(source, options, message):
    with pytest.raises(InvalidInput, match=message):
        Advisor(source, **options)


def test_a_metric_without_results_is_named_as_the_cause():
    advisor = Advisor(pd.DataFrame(ladder()), **ACCURACY, metrics={"size": "minimize"})
    with pytest.raises(InvalidInput, match="no result has a value of 'size'"):
        advisor.rank(metric="size")


def test_it_publishes_nothing():
    session = Advisor(LONG, **ACCURACY).start_session()
    session.tell("a", 0.5)
    with pytest.raises(Conflict, match="writes no history"):
        session.publish("new")


def test_a_pickle_keeps_the_sessions_and_a_copy_shares_them():
    advisor = Advisor(LONG, **ACCURACY)
    session = advisor.start_session(worker="w", budget={"tests": 3})
    session.tell(session.next.algorithm, 0.5, runtime=1)
    assert copy.deepcopy(advisor) is advisor

    resumed = pickle.loads(pickle.dumps(advisor)).join_session(session.id, worker="w")
    assert resumed.details() == session.details()
    for each in (session, resumed):
        for test in each:
            each.tell(test.algorithm, 0.6, runtime=1)
    assert resumed.trials()["algorithm"].tolist() == session.trials()["algorithm"].tolist()
    assert resumed.step.stop_reason == "tests"


def test_every_public_name_is_there():
    assert all(getattr(algorank, name) for name in dir(algorank))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "also_absent"),
    [
        ("import algorank.cli; algorank.Client", ["numpy", "pandas", "sklearn", "numba"]),
        ("algorank.Advisor('starter-regression').start_session()", ["sklearn", "numba", "httpx"]),
        ("from algorank import *", []),
    ],
)
def test_no_server_database_or_plotting_library_is_loaded(script, also_absent):
    server = [
        "fastapi",
        "starlette",
        "uvicorn",
        "sqlalchemy",
        "psycopg",
        "procrastinate",
        "alembic",
    ]
    absent = {*server, "plotly", "matplotlib", *also_absent}
    program = f"import sys, algorank; {script}; print(sorted({absent} & set(sys.modules)))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_a_session_warns_of_a_dataset_unlike_the_history_as_a_ranking_does(tmp_path):
    pd.DataFrame(ladder(datasets=5)).to_csv(tmp_path / "results.csv", index=False)
    sizes = {"dataset": [f"d{i}" for i in range(5)], "NumberOfInstances": range(100, 600, 100)}
    pd.DataFrame(sizes).to_csv(tmp_path / "metafeatures.csv", index=False)
    advisor = Advisor(tmp_path, **ACCURACY)
    like, unlike = ({"metafeatures": {"NumberOfInstances": rows}} for rows in (300, 50_000))
    assert advisor.start_session(**like).step.warnings == []
    (warning,) = advisor.start_session(**unlike).step.warnings
    assert "unlike the history: it has 50,000 rows" in warning
    assert advisor.rank(**unlike).warnings == [warning]
