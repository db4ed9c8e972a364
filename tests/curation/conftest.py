import pytest

from support.service import api_alone, new_database


@pytest.fixture(scope="session")
def own_database(server):
    return new_database(server)


@pytest.fixture(scope="session")
def api(own_database):
    """No worker runs, so the tests run their imports themselves and no model is fitted."""
    with api_alone(own_database, max_matrix_cells=500, max_queued_jobs=10_000) as http:
        yield http
