"""What a server still answers while its database is away, however it checks keys."""

import contextlib

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from algorank.access import KEY_COOKIE
from algorank.services import keys
from support.service import ADMIN, api_alone, bearer, issue, refused, scrape

NEED_NO_DATABASE = (
    "/docs",
    "/openapi.json",
    "/static/style.css",
    "/static-offline-docs/swagger-ui.css",
)


@contextlib.contextmanager
def outage(server, database_url):
    name = conninfo_to_dict(database_url)["dbname"]
    with psycopg.connect(server.database_url, autocommit=True) as connection:
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        connection.execute(
            "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = %s",
            [name],
        )
        yield
        connection.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


@pytest.fixture(params=["no key", "stored key", "configured key"])
def admitted(request, database_url, monkeypatch):
    monkeypatch.setattr(keys, "RECHECK_SECONDS", 0)  # as in any outage longer than a second
    key = ADMIN if request.param == "configured key" else None
    with api_alone(database_url, api_key=key) as http:
        if request.param == "stored key":
            key = issue(http, "admin")["key"]
        if key:
            http.headers.update(bearer(key))
        yield http


def test_metrics_report_the_outage_and_its_end(admitted, server, database_url):
    assert scrape(admitted)["algorank_database_up",] == 1
    with outage(server, database_url):
        assert scrape(admitted)["algorank_database_up",] == 0
    assert scrape(admitted)["algorank_database_up",] == 1


def test_only_what_needs_the_database_is_refused(admitted, server, database_url):
    with outage(server, database_url):
        for url in NEED_NO_DATABASE:
            assert admitted.get(url).status_code == 200, url
        for url in ("/health", "/v1/scenarios"):
            answer = admitted.get(url)
            assert "database is away" in refused(answer, 503)
            assert answer.headers["retry-after"] == "1"


def test_an_outage_lets_no_unchecked_caller_in(server, database_url):
    with api_alone(database_url) as http, api_alone(database_url) as unaware:
        issue(http, "admin")
        with outage(server, database_url):
            refused(http.get("/metrics"), 401)
            http.headers.update(bearer("wrong"))
            for replica in (http, unaware):
                refused(replica.get("/v1/methods"), 503)
                assert scrape(replica) == {("algorank_database_up",): 0}
            refused(unaware.get("/docs", headers={"Host": "example.invalid"}), 403)


def test_signing_in_says_that_the_service_is_unavailable(server, database_url):
    with api_alone(database_url) as http:
        key, page = issue(http, "admin")["key"], {"accept": "text/html"}
        with outage(server, database_url):
            answers = [
                http.post("/sign-in", data={"key": key}, headers=page),
                http.get("/", headers=page | {"cookie": f"{KEY_COOKIE}={key}"}),
            ]
    for answer in answers:
        assert answer.status_code == 503
        assert "The service is unavailable" in answer.text
