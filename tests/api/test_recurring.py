"""Groups and times on a server: publishing, publishing again, filters and stalled sessions."""

import re
from datetime import date

import pytest

from algorank import Conflict, JobFailed
from support.server import wait_for
from support.service import ACCURACY, create, current_default, ladder, ok, refused, scrape

MONTHS = {"d0": ("acme", "2025-01"), "d1": ("acme", "2025-02-28T18:00Z"), "d2": ("bolt", "2025-02")}


@pytest.fixture
def start(client, path, scenario_name):
    return lambda **request: client.start_session(scenario_name, ask=False, **request)


@pytest.fixture
def stored(client, scenario_name):
    def rows(dataset):
        found = client.results(scenario_name, dataset=dataset)
        return {(r.algorithm, r.repetition, r.fold): (r.score, r.note) for r in found}

    return rows


def test_publishing_keeps_group_time_folds_and_notes(client, scenario_name, start, stored):
    session = start(group="acme", time=date(2025, 3, 1))
    session.tell("a", fold_scores=[0.5, 1], note="s3://models/a\t1", ask=False)
    assert (session.publish().dataset, session.step.best.score) == ("acme 2025-03-01", 0.75)
    (dataset,) = client.datasets(scenario_name, group="acme")
    assert dataset.time.isoformat() == "2025-03-01T00:00:00+00:00"
    assert stored(dataset.name) == {
        ("a", 1, None): (0.75, "s3://models/a\t1"),
        ("a", 1, 1): (0.5, None),
        ("a", 1, 2): (1, None),
    }
    next_month = start(group="acme", time="2025-04")
    next_month.tell("a", 0.7, ask=False)
    with pytest.raises(Conflict, match="time '2025-03-01', and this session '2025-04-01'"):
        next_month.publish(dataset.name, merge=True)


def test_publishing_again_brings_what_is_new_or_corrected(client, scenario_name, start, stored):
    session, rival = start(), start()
    session.tell("a", 0.5, fold_scores=[0.4, 0.5, 0.6], note="first", ask=False)
    session.tell("b", 0.6, ask=False)
    session.publish("d0", merge=True)
    rival.tell("c", 0.1, ask=False)
    rival.publish("d0", merge=True)
    client.rename_datasets(scenario_name, {"d0": "new"})
    client.rename_algorithms(scenario_name, {"a": "z"})
    curated = {"dataset": "new", "algorithm": "b", "repetition": 2, "score": 0.65}
    client.edit_results(scenario_name, [curated])
    before = stored("new")

    session.tell("a", 0.75, fold_scores=[0.7, 0.8], replace=True, ask=False)
    session.tell("c", 0.3, ask=False)
    again = session.publish()
    assert (again.dataset, again.results, again.replaced) == ("new", 1, 3)
    del before["z", 2, 3]
    assert stored("new") == before | {
        ("z", 2, None): (0.75, "first"),
        ("z", 2, 1): (0.7, None),
        ("z", 2, 2): (0.8, None),
        ("c", 2, None): (0.3, None),
    }
    assert session.publish().revision == again.revision
    assert client.scenario(scenario_name).counts.results == len(list(client.results(scenario_name)))


def test_a_session_whose_dataset_was_deleted_publishes_it_whole(http, path, start, stored):
    session = start(dataset="new")
    session.tell("a", 0.5, ask=False)
    session.publish()
    ok(http.delete(f"{path}/datasets", params={"name": "new"}))
    assert session.publish().results == 1
    assert stored("new") == {("a", 1, None): (0.5, None)}


@pytest.fixture(scope="module")
def monthly(client, http):
    """Each dataset of `MONTHS` has a session too. That of d0 is finished."""
    create(http, "monthly", ladder(datasets=4))
    described = [{"name": name, "group": g, "time": t} for name, (g, t) in MONTHS.items()]
    client.add_datasets("monthly", described)
    for name, (group, time) in MONTHS.items():
        session = client.start_session("monthly", dataset=name, group=group, time=time, ask=False)
        if name == "d0":
            session.finish()
    return "monthly"


@pytest.mark.parametrize(
    ("wanted", "names"),
    [
        ({"group": "acme"}, {"d0", "d1"}),
        ({"dataset": "d2"}, {"d2"}),
        ({"since": "2025-02"}, {"d1", "d2"}),
        ({"until": date(2025, 2, 28)}, {"d0", "d1", "d2"}),
        ({"until": "2025-02-28T18:30+01:00", "since": "2025-02-01"}, {"d2"}),
        ({"group": "acme", "until": "2025-01"}, {"d0"}),
        ({"group": "Acme"}, set()),
    ],
)
def test_all_lists_take_the_same_filters(client, monthly, wanted, names):
    assert {each.name for each in client.datasets(monthly, **wanted)} == names
    assert {each.dataset for each in client.results(monthly, **wanted)} == names
    assert {each.dataset for each in client.sessions(monthly, **wanted)} == names


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("sessions?customer=acme", "no query parameter 'customer'. It takes .*'group'"),
        ("sessions?group=acme&group=bolt", "'group' more than once"),
        ("sessions?status=done", "status: .*'finished'"),
        ("datasets?since=01/02/2025", "since: give an ISO 8601"),
        ("results?until=soon", "until: give an ISO 8601"),
        ("export?fromat=csv", "'fromat'"),
    ],
)
def test_a_query_that_cannot_be_followed_is_refused(http, monthly, query, message):
    assert re.search(message, refused(http.get(f"/v1/scenarios/{monthly}/{query}"), 422))


def test_sessions_are_listed_and_counted_by_status(client, http, path, scenario_name):
    def begin(name, **request):
        return ok(http.post(f"{path}/sessions", json={"dataset": name, **request}), 201)["id"]

    def with_status(status):
        return {each.dataset for each in client.sessions(scenario_name, status=status)}

    begin("busy")
    begin("overdue", budget={"wall_seconds": 0.01})
    published = client.join_session(begin("published", lease_seconds=0.01))
    published.tell("a", 0.5, ask=False)
    published.publish()
    begin("silent", lease_seconds=0.01)
    assert wait_for(lambda: with_status("stalled")) == {"silent"}
    assert with_status("open") == {"busy", "silent"}
    assert with_status("running") == {"busy", "silent", "published"}
    assert (with_status("finished"), with_status("published")) == ({"overdue"}, {"published"})
    samples = scrape(http)
    assert samples["algorank_open_sessions", scenario_name] == 2
    assert samples["algorank_stalled_sessions", scenario_name] == 1


def test_a_new_configuration_can_go_first_before_the_refit(client, http, path, scenario_name):
    current_default(http, path)
    client.add_algorithms(scenario_name, [{"name": "new", "parameters": {"depth": 3}}])
    test = ok(http.post(f"{path}/sessions", json={"first": ["new"]}), 201)["next"]
    assert (test["algorithm"], test["parameters"]) == ("new", {"depth": 3})


def test_an_export_holds_times_and_notes_and_an_undo_restores_them(
    client, scenario_name, stored, tmp_path
):
    def describe(scenario, time, note):
        client.create_scenario(scenario, **ACCURACY)
        rows = [{"dataset": "d", "algorithm": "a", "score": 0.5, "note": note}]
        client.add_results(scenario, [*rows, {"dataset": "d", "algorithm": "b", "score": 0.4}])
        client.add_datasets(scenario, [{"name": "d", "group": "g", "time": time}])

    def held():
        (dataset,) = client.datasets(scenario_name)
        return dataset.time.isoformat(), [note for _, note in stored("d").values()]

    describe(f"{scenario_name}-2", "2025-03-01T08:00:00.000001+01:00", "=1+1\n0.5")
    describe(scenario_name, "2025-01", "old")
    client.export(f"{scenario_name}-2", tmp_path / "export.zip")
    with pytest.raises(JobFailed, match="'d' with another time than the stored one"):
        client.import_file(scenario_name, tmp_path / "export.zip")
    job = client.import_file(scenario_name, tmp_path / "export.zip", replace=True)
    assert held() == ("2025-03-01T07:00:00.000001+00:00", ["=1+1\n0.5", None])
    client.undo_import(job.id)
    assert held() == ("2025-01-01T00:00:00+00:00", ["old", None])
