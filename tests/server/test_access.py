"""Keys, roles and the loopback rule, on every route."""

import re
from uuid import uuid4

import pytest
from fastapi import APIRouter

from algorank import api
from algorank.access import KEY_COOKIE
from algorank.db.tables import api_keys
from algorank.server.app import create_app
from support.server import wait_for
from support.service import (
    ACCURACY,
    ADMIN,
    api_alone,
    bearer,
    guarded_routes,
    issue,
    new_database,
    ok,
    refused,
)

ADMIN_ONLY = {
    ("POST", "/v1/keys"),
    ("GET", "/v1/keys"),
    ("DELETE", "/v1/keys/{id}"),
    ("DELETE", "/v1/scenarios/{scenario}"),
}
STORE_NOTHING = ("/v1/scenarios/{scenario}/rankings", "/v1/metafeatures", "/recommend", "/sign-out")


@pytest.fixture(scope="module")
def locked(server):
    with api_alone(new_database(server), api_key=ADMIN) as http:
        yield http


def test_every_route_refuses_a_missing_revoked_or_weak_key(locked):
    keys = {role: issue(locked, role)["key"] for role in ("read", "session", "write", "admin")}
    revoked = issue(locked, "admin")
    ok(locked.delete(f"/v1/keys/{revoked['id']}", headers=bearer(ADMIN)))
    routes = set(guarded_routes(locked.app))
    assert {("GET", "/"), ("GET", "/metrics"), *ADMIN_ONLY} < routes

    for method, template in routes:
        url = re.sub(r"\{.*?\}", str(uuid4()), template)
        for headers in ({}, bearer("wrong"), bearer(revoked["key"])):
            answer = locked.request(method, url, headers=headers)
            assert (answer.status_code, answer.headers["www-authenticate"]) == (401, "Bearer")

        too_weak = ["read", "session"]
        if (method, template) in ADMIN_ONLY:
            too_weak = ["read", "session", "write"]
        elif method == "POST" and "/sessions" in template:
            too_weak = ["read"]
        elif method == "GET" or template.startswith(STORE_NOTHING):
            too_weak = []
        for role, key in keys.items():
            status = locked.request(
                method, url, headers=bearer(key), follow_redirects=False
            ).status_code
            assert status != 401
            assert status < 500, (method, template)
            assert (status == 403) == (role in too_weak), (method, template, role)


@pytest.mark.parametrize(
    "url", ["/health", "/docs", "/openapi.json", "/static-offline-docs/swagger-ui.css"]
)
def test_open_routes_need_no_key(locked, url):
    assert locked.get(url).status_code == 200


def test_a_cookie_acts_only_for_our_own_pages(locked):
    cookie = {"Cookie": f"{KEY_COOKIE}={issue(locked, 'write')['key']}"}
    ok(
        locked.put(
            "/v1/scenarios/s", json=ACCURACY, headers=cookie | {"Origin": "http://127.0.0.1:8000"}
        )
    )
    for foreign in ({"Origin": "http://127.0.0.1:3000"}, {"Sec-Fetch-Site": "same-site"}):
        refused(locked.put("/v1/scenarios/s", json=ACCURACY, headers=cookie | foreign), 403)


def test_keys_are_stored_and_listed_without_their_secret(locked):
    key = issue(locked, "read")["key"]
    with locked.app.state.store.transaction() as connection:
        assert key not in str(connection.execute(api_keys.select()).all())
    assert key not in locked.get("/v1/keys", headers=bearer(ADMIN)).text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
        ({"Host": "[::1]:9"}, 200),
        ({"Host": "example.invalid"}, 403),
        ({"Host": "127.0.0.1.example.invalid"}, 403),
        ({"Origin": "https://example.invalid"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_an_open_server_refuses_foreign_names(http, headers, status):
    ok(http.get("/v1/methods", headers=headers), status)


def test_the_first_key_locks_every_replica_for_good(database_url):
    with api_alone(database_url) as http, api_alone(database_url) as replica:
        ok(replica.get("/v1/scenarios"))
        assert "admin key first" in refused(
            http.post("/v1/keys", json={"name": "n", "role": "read"}), 409
        )
        first = issue(http, "admin")
        refused(http.get("/v1/scenarios"), 401)
        wait_for(lambda: replica.get("/v1/scenarios").status_code == 401)

        revoke, as_first = f"/v1/keys/{first['id']}", bearer(first["key"])
        assert "last admin" in refused(http.delete(revoke, headers=as_first), 409)
        issue(http, "admin", first["key"])
        ok(http.delete(revoke, headers=as_first))
        refused(replica.get("/v1/scenarios", headers=as_first), 401)


def test_a_server_beyond_loopback_makes_one_admin_key(database_url):
    with api_alone(database_url, beyond_loopback=True) as http:
        refused(http.get("/v1/scenarios"), 401)
        issued = http.app.state.keyring.ensure_admin()
        ok(http.get("/v1/keys", headers=bearer(issued.key) | {"Host": "algorank.example.invalid"}))
        assert http.app.state.keyring.ensure_admin() is None


def test_a_route_that_declares_nothing_is_for_admins(database_url):
    with api_alone(database_url, api_key=ADMIN) as http:
        http.app.get("/forgotten")(lambda: "secret")
        refused(http.get("/forgotten"), 401)
        refused(http.get("/forgotten", headers=bearer(issue(http, "write")["key"])), 403)
        assert ok(http.get("/forgotten", headers=bearer(ADMIN))) == "secret"


def test_a_server_does_not_start_with_an_unguarded_router(locked, monkeypatch):
    plain = APIRouter()
    plain.get("/forgotten")(lambda: "secret")
    monkeypatch.setattr(api, "ROUTERS", [*api.ROUTERS, plain])
    with pytest.raises(TypeError, match="/forgotten needs route_class"):
        create_app(locked.app.state.store, locked.app.state.keyring)


@pytest.mark.parametrize("url", ["/v1/scenarios/s/imports", "/v1/scenarios/s/results", "/imports"])
def test_a_refusal_reads_none_of_the_body(locked, url):
    def body():
        pytest.fail("the body was read")
        yield b""

    too_long = {"Content-Length": str(2**40)}
    refused(locked.post(url, content=body(), headers=too_long), 401)
    refused(locked.post(url, content=body(), headers=bearer(issue(locked, "read")["key"])), 403)
    refused(locked.post(url, content=body(), headers=too_long | bearer(ADMIN)), 413)
