"""Keys that are limited to some scenarios, to sessions, or in time."""

import re
from datetime import UTC, datetime, timedelta

import pytest
import sqlalchemy as sa
import structlog

from algorank.db.tables import api_keys
from support.service import (
    ADMIN,
    api_alone,
    bearer,
    create,
    guarded_routes,
    ladder,
    new_database,
    ok,
    refused,
    upload,
)

WITHOUT_SCENARIO = {  # all that a limited key may call, of the routes whose path leads to none
    "/",
    "/imports",
    "/recommend",
    "/recommend/columns",
    "/sign-out",
    "/v1/metafeatures",
    "/v1/methods",
    "/v1/scenarios",
}
CSV = b"dataset,algorithm,score\nd0,a,0.5\n"


@pytest.fixture(scope="module")
def http(server):
    with api_alone(new_database(server), api_key=ADMIN) as http:
        http.headers.update(bearer(ADMIN))
        for name in ("ours", "secret"):
            create(http, name, ladder())
        yield http


def key_for(http, role, **limits):
    body = {"name": f"{role} job", "role": role, **limits}
    return bearer(ok(http.post("/v1/keys", json=body), 201)["key"])


def ids_in(http, scenario):
    """By the word before `{id}` in a path."""
    path = f"/v1/scenarios/{scenario}"
    started = {
        "sessions": http.post(f"{path}/sessions", json={}),
        "models": http.post(f"{path}/models", json={"method": "knn"}),
        "imports": upload(http, path, "results.csv", CSV),
        "evaluations": http.post(f"{path}/evaluations", json={}),
    }
    return {kind: answer.json()["id"] for kind, answer in started.items()}


def test_no_route_or_page_shows_a_limited_key_another_scenario(http):
    key = key_for(http, "write", scenarios=["ours"])
    ours, theirs = ids_in(http, "ours"), ids_in(http, "secret")

    def call(method, template, scenario, ids):
        url = re.sub(r"(\w+)/\{id\}", lambda m: f"{m[1]}/{ids.get(m[1])}", template)
        return http.request(
            method, re.sub(r"\{\w+\}", scenario, url), headers=key, follow_redirects=False
        )

    for method, template in sorted(guarded_routes(http.app), key=lambda r: r[0] == "DELETE"):
        answer = call(method, template, "secret", theirs)
        assert (answer.status_code == 403) == (template not in WITHOUT_SCENARIO), template
        assert "secret" not in answer.text, template
        if "{" in template and method == "GET":
            assert call(method, template, "ours", ours).status_code in (200, 409), template
    other_spelling = theirs["sessions"].replace("-", "").upper()
    refused(http.get(f"/v1/sessions/{other_spelling}", headers=key), 403)


def test_a_limited_key_cannot_name_another_scenario_in_a_body(http):
    key = key_for(http, "write", scenarios=["ours"])
    data = b"x,y\n" + b"".join(b"%d,%d\n" % (row % 7, row % 2) for row in range(30))
    for page, file in (("/imports", CSV), ("/recommend", data)):
        form = {"data": {"scenario": "secret", "target": "y"}, "files": {"file": ("f.csv", file)}}
        assert http.post(page, **form, headers=key).status_code == 403
    theirs = {"model": ok(http.post("/v1/scenarios/secret/rankings"))["model"]}
    for route in ("rankings", "sessions"):
        answer = http.post(f"/v1/scenarios/ours/{route}", json=theirs, headers=key)
        assert answer.is_client_error
        assert "secret" not in answer.text


def test_a_session_key_corrects_only_what_its_session_published(http):
    key = key_for(http, "session", scenarios=["ours"])
    started = http.post("/v1/scenarios/ours/sessions", json={"dataset": "new"}, headers=key)
    session = started.headers["location"]

    def publish(score, headers):
        told = {"algorithm": "a", "score": score, "replace": True}
        ok(http.post(f"{session}/results", json=told, headers=key))
        return http.post(f"{session}/publish", headers=headers)

    assert ok(publish(0.5, key))["results"] == ok(publish(0.6, key))["replaced"] == 1
    curated = {"results": [{"dataset": "new", "algorithm": "a", "score": 0.1}]}
    ok(http.patch("/v1/scenarios/ours/results", json=curated))
    assert "role write" in refused(publish(0.7, key), 403)
    assert ok(publish(0.7, bearer(ADMIN)))["replaced"] == 1


def test_a_limit_costs_a_step_no_trip_to_the_database(http):
    def statements_of_a_step(key):
        session = http.post("/v1/scenarios/ours/sessions", headers=key).headers["location"]
        seen = []

        def note(*arguments):
            seen.append(arguments)

        sa.event.listen(engine := http.app.state.store.engine, "checkout", note)
        ok(http.post(f"{session}/results", json={"algorithm": "a", "score": 0.5}, headers=key))
        sa.event.remove(engine, "checkout", note)
        return len(seen)

    limited = key_for(http, "session", scenarios=["ours"], expires_at="2999-01-01")
    assert statements_of_a_step(limited) == statements_of_a_step(key_for(http, "write")) > 0


def test_a_key_shows_its_last_use_and_its_name_until_it_expires(http):
    key = key_for(http, "read", expires_at="2999-01-01")

    def listed():
        return ok(http.get("/v1/keys"))["items"][-1]

    assert listed()["last_used_at"] is None
    with structlog.testing.capture_logs([structlog.contextvars.merge_contextvars]) as lines:
        ok(http.get("/v1/scenarios", headers=key))
    assert [line.get("key") for line in lines] == ["read job"]
    assert datetime.now(UTC) - datetime.fromisoformat(listed()["last_used_at"]) < timedelta(hours=1)

    with http.app.state.store.transaction() as connection:
        expire = api_keys.update().values(expires_at=sa.func.now())
        connection.execute(expire.where(api_keys.c.name == "read job"))
    assert "expired" in refused(http.get("/v1/scenarios", headers=key), 401)


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"role": "admin", "scenarios": ["ours"]}, "admin key can make any key"),
        ({"role": "read", "scenarios": []}, "scenarios"),
        ({"role": "read", "expires_at": "2020-01-01"}, "has passed"),
    ],
)
def test_a_key_of_no_use_is_refused(http, limits, message):
    assert message in refused(http.post("/v1/keys", json={"name": "n", **limits}), 422)
