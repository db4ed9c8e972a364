"""One real server, with its Postgres and its worker, for all tests that need no other."""

import socket
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, settings

from algorank import Client
from algorank.client import transport
from support.server import Server
from support.service import create, ladder, new_database

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--outage-seconds", type=float, default=3, help="in the crash test")


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        yield running


@pytest.fixture(scope="session")
def client(server):
    with Client(server.url) as connected:
        yield connected


@pytest.fixture(scope="session")
def http(server):
    return server.http


@pytest.fixture
def silent_url(monkeypatch):
    """The default address, made one of ours at which nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{reserved.getsockname()[1]}"
        monkeypatch.setattr(transport, "DEFAULT_URL", url)
        monkeypatch.delenv("ALGORANK_URL", raising=False)
        yield url


@pytest.fixture
def scenario_name():
    return f"test-{uuid4().hex[:12]}"


@pytest.fixture
def path(http, scenario_name):
    """A scenario in which a beats b, b beats c and c beats d."""
    return create(http, scenario_name, ladder())


@pytest.fixture
def database_url(server):
    return new_database(server)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """`make test-quick` starts no Postgres."""
    for item in items:
        if "server" in item.fixturenames:
            item.add_marker(pytest.mark.slow)


def pytest_make_parametrize_id(val, argname):
    """Keeps file contents out of test ids: archives hold the time, and workers must agree."""
    return argname if isinstance(val, bytes) else None
