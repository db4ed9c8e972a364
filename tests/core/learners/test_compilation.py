import runpy

import numba
import pytest

MODULE = """
from algorank.core.learners.compilation import compiled

@compiled()
def double(x):
    return 2 * x
"""


@pytest.mark.slow
@pytest.mark.parametrize("writable", [True, False])
def test_compiled_code_is_cached_where_it_can_be_and_runs_either_way(
    tmp_path, monkeypatch, writable
):
    (tmp_path / "kernel.py").write_text(MODULE)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for variable in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    if not writable:  # files stand in the folders' way, since root may write anywhere
        (tmp_path / "__pycache__").touch()
        (tmp_path / "home").touch()

    assert runpy.run_path(str(tmp_path / "kernel.py"))["double"](21) == 42
    assert any(tmp_path.rglob("*.nbi")) == writable
