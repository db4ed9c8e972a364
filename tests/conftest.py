"""One real server, with its Postgres and its worker, for all tests that need no other."""

import gc
import socket
from uuid import uuid4

import psycopg
import pytest
import structlog
from hypothesis import HealthCheck, settings

from algorank import Client, processes
from algorank.client import transport
from support import warm
from support.server import Server
from support.service import create, ladder, new_database

# Their files take longest. Begun last, one would keep a core busy while the other idles.
FIRST = (
    "server",
    "db",
    "jobs",
    "api",
    "web",
    "docs",
    "runner",
    "integrations",
    "interface",
    "starter",
)

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
# Its default takes many seconds to draw one traceback.
structlog.configure([structlog.processors.format_exc_info, structlog.processors.KeyValueRenderer()])


def pytest_addoption(parser):
    parser.addoption("--outage-seconds", type=float, default=1, help="in the crash test")


@pytest.fixture(scope="session", autouse=True)
def warm_children():
    """Tests of how a child starts, such as those in test_processes.py, run a script."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(processes, "_start", warm.start_child)
        yield


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as running:
        with psycopg.connect(running.database_url, autocommit=True) as postgres:
            postgres.execute("ALTER SYSTEM SET fsync = off")  # each new database has 300 files
            postgres.execute("SELECT pg_reload_conf()")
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
    items.sort(key=lambda item: item.path.parent.name not in FIRST)
    gc.freeze()  # or each full collection would walk all the libraries' objects


def pytest_make_parametrize_id(val, argname):
    """Keeps file contents out of test ids: archives hold the time, and workers must agree."""
    return argname if isinstance(val, bytes) else None
