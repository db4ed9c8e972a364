"""What every release stored and promised, against today's code."""

import copy
import gzip
import json
from contextlib import closing

import pytest
import sqlalchemy as sa
from alembic import command

from algorank import AlgorankError, Client, Conflict
from algorank.db.migrate import alembic_config, migrate
from algorank.db.store import Store
from algorank.db.tables import jobs, models
from algorank.services.scenarios import refit_outdated
from algorank.settings import Settings
from support.compatibility import breaking_changes
from support.released import RELEASES, each_release, recorded, releases_from
from support.server import Server, run_cli, wait_for
from support.service import api_alone, bearer, create, current_default, ladder, new_database, ok


def as_text(item):
    return json.dumps(item, sort_keys=True)


def still_says(now, then):
    """Later releases may add fields."""
    if isinstance(then, dict):
        return all(name in now and still_says(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(still_says, now, then))
    return now == then


def rounded(item):
    """The store and the exports were recorded apart, and differ in some numbers' last bit."""
    return as_text(json.loads(as_text(item), parse_float=lambda text: f"{float(text):.12g}"))


def assert_holds_all_of(release, client, scenario, written=as_text):
    held = json.loads(gzip.decompress((release / "exported.json.gz").read_bytes()))
    for part, then in held.items():
        now = [item.model_dump(include=set(then[0])) for item in getattr(client, part)(scenario)]
        assert sorted(map(written, now)) == sorted(map(written, then)), part


def assert_holds_the_studies(then, http, scenario):
    path = f"/v1/scenarios/{scenario}"
    assert still_says(ok(http.get(path)), then["settings"])
    for part, listed in then["answers"].items():
        fields = listed["items"][0].keys()
        now = [
            {key: item[key] for key in fields} for item in ok(http.get(f"{path}/{part}"))["items"]
        ]
        assert sorted(map(as_text, now)) == sorted(map(as_text, listed["items"])), part


def assert_tuning_goes_on(then, url, http):
    """A space, further metrics and groups, with an open session, an undo and a limited key."""
    assert_holds_the_studies(then, http, "tuning")
    with Client(url, then["key"]) as job:
        assert [scenario.name for scenario in job.scenarios()] == ["tuning"]
        session = job.join_session(then["session"], worker="w")
        assert session.ask().parameters == then["leased"]
        for test in session:
            session.tell(test.algorithm, 0.95, metrics={"size": 60})  # which is not allowed
        assert (session.step.tests, session.best.score) == (4, 0.9)
    ok(http.post(f"/v1/imports/{then['correction']}/undo"))
    assert still_says(ok(http.get("/v1/scenarios/tuning/results")), then["before_correction"])


@each_release
@pytest.mark.slow
def test_a_released_store_opens_whole_and_its_session_goes_on(release, tmp_path):
    facts = recorded(release, "facts")
    run_cli("restore", release / "store.dump", "--data-dir", tmp_path / "store").check_returncode()
    with Server(tmp_path) as restored:
        http, session = restored.http, f"/v1/sessions/{facts['session']}"
        ok(http.get("/v1/scenarios"), 401)
        http.headers.update(bearer(facts["key"]))
        assert ok(http.get("/v1/scenarios/tabular"))["counts"] == facts["counts"]
        for address, then in facts["answers"].items():
            assert still_says(ok(http.get(address)), then), address
        with Client(restored.url, facts["key"]) as client:
            assert_holds_all_of(release, client, "tabular", rounded)
            if release.name == "0.1.0":
                with pytest.raises(Conflict, match="earlier release"):
                    client.undo_import(next(client.imports("tabular")).id)
            else:
                assert_tuning_goes_on(facts["tuning"], restored.url, http)

        def post(url, body):  # a model in an older layout is refitted first
            return ok(wait_for(lambda: (r := http.post(url, json=body)).status_code != 503 and r))

        ranking = post("/v1/scenarios/tabular/rankings", facts["ranking_request"])["ranking"]
        assert [entry["algorithm"] for entry in ranking] == facts["ranking"]
        step = post(f"{session}/ask", {"worker": "w"})
        assert (step["tests"], step["next"]["algorithm"]) == (2, facts["leased"])
        while test := step["next"]:
            step = post(
                f"{session}/results", {"algorithm": test["algorithm"], "score": 0.6, "worker": "w"}
            )
        assert (step["stop_reason"], step["tests"], step["best"]["score"]) == ("exhausted", 5, 0.7)

        (old,) = ok(http.get("/v1/scenarios/tabular/sessions?status=published"))["items"]
        session = f"/v1/sessions/{old['id']}"
        assert post(f"{session}/publish", {})["results"] == 0
        post(f"{session}/results", old["best"] | {"score": 0.8, "replace": True})
        again = post(f"{session}/publish", {})
        assert (again["results"], again["replaced"]) == (0, 1)


@each_release
@pytest.mark.parametrize("format", ["csv", "parquet", "aslib"])
def test_a_released_export_imports_whole(release, format, client, scenario_name):
    client.import_file(scenario_name, release / f"export-{format}.zip")
    assert_holds_all_of(release, client, scenario_name)


@releases_from("0.2.0")
def test_a_released_export_of_studies_imports_whole(release, client, http, scenario_name):
    client.import_file(scenario_name, release / "export-tuning.zip")
    assert_holds_the_studies(recorded(release, "facts")["tuning"], http, scenario_name)


@each_release
def test_the_api_breaks_no_client_of_a_release(release, http):
    assert list(breaking_changes(recorded(release, "openapi"), ok(http.get("/openapi.json")))) == []
    today = {method["name"]: method["options"] for method in ok(http.get("/v1/methods"))["items"]}
    for method in recorded(release, "methods")["items"]:
        assert method["options"]["properties"].keys() <= today[method["name"]]["properties"].keys()


@pytest.mark.parametrize(
    ("change", "found"),
    [
        (lambda paths, _: paths.pop("/health"), "GET /health is gone"),
        (lambda _, s: s["Best"]["properties"].pop("score"), "best score is gone"),
        (lambda _, s: s["Best"]["properties"]["score"].update(type="string"), "may now be string"),
        (lambda _, s: s["Tell"]["required"].append("runtime"), "runtime is now required"),
        (lambda _, s: s["NewResult"]["properties"]["status"]["enum"].pop(), "tighter enum"),
        (lambda _, s: s["NewKey"]["properties"]["name"].update(maxLength=9), "tighter maxLength"),
    ],
)
def test_the_comparison_sees_a_break(change, found):
    old = recorded(RELEASES[0], "openapi")
    new = copy.deepcopy(old)
    change(new["paths"], new["components"]["schemas"])
    assert any(found in fault for fault in breaking_changes(old, new))


def test_a_model_in_another_layout_is_refitted_from_its_own_snapshot(server, http, scenario_name):
    path = create(http, scenario_name, ladder())
    model = current_default(http, path)
    session = ok(http.post(f"{path}/sessions", json={"candidates": ["a", "b"], "ask": False}), 201)
    ok(http.delete(f"{path}/algorithms", params={"name": "b"}))

    with api_alone(server.database_url) as upgraded:
        with upgraded.app.state.store.transaction() as connection:
            unreadable = models.update().values(state=b"unreadable", state_version=0)
            connection.execute(unreadable.where(models.c.id == model))
        url, body = f"/v1/sessions/{session['id']}/results", {"algorithm": "a", "score": 0.5}
        assert upgraded.post(url, json=body).headers["retry-after"] == "1"
        step = wait_for(
            lambda: (answer := upgraded.post(url, json=body)).is_success and answer.json()
        )
    assert (step["model"], step["next"]["algorithm"]) == (model, "b")


def test_the_starters_of_an_older_store_gain_their_task(database_url):
    names = [("starter-classification", "accuracy"), ("starter-regression", "mae"), ("mine", "r2")]
    with closing(Store(Settings(database_url=database_url))) as store, store.transaction() as db:
        db.execute(sa.text("CREATE SCHEMA algorank"))
        command.upgrade(alembic_config(db), "0001")
        insert = "INSERT INTO scenarios (name, metric, direction) VALUES (%s, %s, 'maximize')"
        db.exec_driver_sql(insert, names)
    with api_alone(database_url) as http:
        tasks = [scenario["task"] for scenario in ok(http.get("/v1/scenarios"))["items"]]
    assert tasks == ["classification", None, None]


def test_an_older_store_is_refitted_where_a_test_failed_in_part(database_url):
    with closing(Store(Settings(database_url=database_url))) as store:
        with store.transaction() as db:
            db.execute(sa.text("CREATE SCHEMA algorank"))
            command.upgrade(alembic_config(db), "0001")
            db.exec_driver_sql("""
                INSERT INTO scenarios (name, metric, direction)
                VALUES ('flaky', 'score', 'maximize'), ('steady', 'score', 'maximize');
                INSERT INTO datasets (scenario_id, name) VALUES (1, 'd'), (2, 'd');
                INSERT INTO algorithms (scenario_id, name) VALUES (1, 'a'), (2, 'a');
                INSERT INTO results VALUES (1, 1, -1, 1, 1, 0.9, 1, 'ok'),
                    (1, 1, -1, 1, 2, NULL, 1, 'crash'), (2, 2, -1, 1, -1, 0.9, 1, 'ok');
                INSERT INTO snapshots (scenario_id, revision, data) VALUES (1, 0, ''), (2, 0, '');
                INSERT INTO jobs (scenario, kind, request, status)
                SELECT name, 'refit', '{}', 'ready' FROM scenarios ORDER BY id;
                INSERT INTO models SELECT id, position, '', 1 FROM jobs;
            """)
        migrate(store)
        refit_outdated(store)
        with store.transaction() as db:
            queued = db.scalars(sa.select(jobs.c.scenario).where(jobs.c.status == "queued")).all()
    assert queued == ["flaky"]


def test_a_newer_schema_is_refused(server):
    with api_alone(new_database(server)) as http:
        with http.app.state.store.transaction() as connection:
            connection.execute(sa.text("UPDATE algorank_version SET version_num = '9999'"))
        with pytest.raises(AlgorankError, match="newer release"):
            migrate(http.app.state.store)


def test_the_migrations_give_the_tables_that_the_code_uses(server):
    with api_alone(new_database(server)) as http, http.app.state.store.transaction() as connection:
        command.check(alembic_config(connection))
