import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.slow
@pytest.mark.usefixtures("silent_url")
@pytest.mark.filterwarnings("ignore:The default model is not ready")
@pytest.mark.parametrize("script", ["session_loop.py", "sklearn_search.py"])
def test_an_example_finds_a_good_model(script, request, monkeypatch, capsys):
    if script == "session_loop.py":
        monkeypatch.setenv("ALGORANK_URL", request.getfixturevalue("server").url)
    monkeypatch.setattr(sys, "argv", [script])
    monkeypatch.syspath_prepend(EXAMPLES)
    runpy.run_path(str(EXAMPLES / script), run_name="__main__")
    last_line = capsys.readouterr().out.splitlines()[-1]
    assert last_line.startswith("Best: ")
    assert float(last_line.split()[-1]) > 0.9
