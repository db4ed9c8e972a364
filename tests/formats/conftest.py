import pytest

from support.files import load, save


@pytest.fixture
def read(tmp_path):
    """Import a text as if it were a file."""
    return lambda text, name="table.csv", **options: load(save(tmp_path / name, text), **options)
