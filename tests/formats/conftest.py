from functools import partial

import pytest

from support.files import load, save


@pytest.fixture
def read(tmp_path):
    """Import a text as if it were a file."""
    return lambda text, name="table.csv", **options: load(save(tmp_path / name, text), **options)


@pytest.fixture
def sheet(read):
    """Import a text into a scenario of accuracy."""
    return partial(read, metric="accuracy", direction="maximize")
