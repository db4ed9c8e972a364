import pytest

from support.service import create, ladder, new_database


@pytest.fixture
def path(http, scenario_name):
    """A scenario in which a beats b, b beats c and c beats d."""
    return create(http, scenario_name, ladder())


@pytest.fixture
def database_url(server):
    return new_database(server)
