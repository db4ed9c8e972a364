import runpy
import sys
from pathlib import Path

import pytest

from support.described import add_described_history

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("script", ["session_loop.py", "optuna_study.py", "sklearn_search.py"])
def test_an_example_finds_a_good_model(script, server, client, scenario_name, monkeypatch, capsys):
    add_described_history(client, scenario_name, "classification")
    monkeypatch.setenv("ALGORANK_URL", server.url)
    monkeypatch.setattr(sys, "argv", [script, scenario_name])
    monkeypatch.syspath_prepend(EXAMPLES)
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    last_line = capsys.readouterr().out.splitlines()[-1]
    assert last_line.startswith("Best: ")
    assert float(last_line.split()[-1]) > 0.9
