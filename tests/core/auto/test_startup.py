"""A stored `auto` answers in a fresh process without loading what only a fit needs."""

import subprocess
import sys

import pytest

from algorank.core.history.results import results_of_matrix
from algorank.core.model import Model
from algorank.core.storage import pack, pack_results
from support.worlds import make_world

ANSWER = """
import sys
from pathlib import Path

import numpy as np

from algorank.core.explain import explain
from algorank.core.model import Model
from algorank.core.query import Outcome, Query, Search
from algorank.core.storage import unpack, unpack_results

history, state = (Path(name).read_bytes() for name in sys.argv[1:])
model = Model.restore(unpack_results(history).matrix(), "auto", {}, unpack(state))
everything = np.ones(5, dtype=bool)
for curves in (), (Outcome(0, 0.7, 1.0, 128),):
    query = Query({"signal": 0.9}, curves=curves)
    assert explain(model, query, everything).prediction.merit.argmax() == 4
    assert model.propose(Search(query, everything, cost="seconds", seconds_left=60)).pick
print(*sys.modules)
"""
SLOW_TO_IMPORT = {"numba", "scipy.optimize", "scipy.stats", "sklearn"}


@pytest.mark.slow
def test_a_stored_model_answers_without_the_slow_imports(tmp_path):
    model = Model.fit(make_world(40).history(), "auto")
    assert "random forest" in model.method.describe()
    history, state = tmp_path / "history", tmp_path / "state"
    history.write_bytes(pack_results(results_of_matrix(model.history)))
    state.write_bytes(pack(model.method.state))

    printed = subprocess.check_output([sys.executable, "-c", ANSWER, history, state], text=True)
    loaded = set(printed.split())
    assert "algorank.core.auto" in loaded
    assert not loaded & SLOW_TO_IMPORT
    assert "algorank.core.rankers.knn" not in loaded
