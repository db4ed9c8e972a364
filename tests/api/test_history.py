"""Writing, listing, correcting and deleting history."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.service import ACCURACY, create, ladder, ok, refused

ROW = {"dataset": "new", "algorithm": "a", "score": 0.5}
NAMES = st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1, max_size=30)
SCORES = st.floats(allow_nan=False, allow_infinity=False)


def post(http, path, kind, *rows):
    return http.post(f"{path}/{kind}", json={kind: list(rows)})


def test_a_scenario_counts_what_it_holds(http, path):
    scenario = ok(http.get(path))
    assert scenario["counts"] == {"datasets": 3, "algorithms": 4, "results": 12}
    assert (scenario["metric"], scenario["revision"]) == ("accuracy", 1)


def test_the_same_key_replaces_and_the_same_value_changes_nothing(http, path):
    again = ok(post(http, path, "results", *ladder()))
    assert again == {"added": 0, "replaced": 0, "unchanged": 12, "revision": 1, "warnings": []}
    rows = [ladder()[0] | {"score": 0.2}, ladder()[0] | {"score": 0.1}, ladder()[0] | {"fold": 1}]
    corrected = ok(post(http, path, "results", *rows))
    assert corrected == {"added": 1, "replaced": 1, "unchanged": 0, "revision": 2, "warnings": []}
    listed = ok(http.get(f"{path}/results", params={"dataset": "d0", "algorithm": "a"}))["items"]
    assert [(row["fold"], row["score"]) for row in listed] == [(None, 0.1), (1, 0.9)]


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        ({"score": None}, "results[1]: score is required"),
        ({"score": "0.5"}, "results[1].score"),
        ({"runtime": -1}, "results[1].runtime"),
        ({"status": "fine"}, "results[1].status"),
        ({"dataset": ""}, "results[1].dataset"),
        ({"fold": 2**31}, "results[1].fold"),
        ({"scroe": 1}, "results[1].scroe: There is no such field"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_stored(http, path, fault, named):
    assert named in refused(post(http, path, "results", ROW, ROW | fault), 422)
    assert ok(http.get(path))["counts"] == {"datasets": 3, "algorithms": 4, "results": 12}


def test_a_metric_is_fixed_while_there_are_results(http, path):
    assert "another name" in refused(http.put(path, json=ACCURACY | {"direction": "minimize"}), 409)
    for dataset in ("d0", "d1", "d2"):
        ok(http.delete(f"{path}/results", params={"dataset": dataset}))
    changed = ok(http.put(path, json={"metric": "rmse", "direction": "minimize"}))
    assert (changed["metric"], changed["default_model"]) == ("rmse", None)


def test_a_failure_score_stays_until_it_is_set_again(http, path):
    ok(http.put(path, json=ACCURACY | {"failure_score": 0}))
    assert ok(http.put(path, json=ACCURACY))["failure_score"] == 0
    assert ok(http.put(path, json=ACCURACY | {"failure_score": None}))["failure_score"] is None


def test_descriptions_keep_what_a_later_write_leaves_out(http, path):
    ok(post(http, path, "datasets", {"name": "d0", "metafeatures": {"n": 1, "p": 2}, "group": "g"}))
    ok(post(http, path, "datasets", {"name": "d0", "metafeatures": {"p": None, "k": 3}}))
    dataset = ok(http.get(f"{path}/datasets"))["items"][0]
    assert (dataset["metafeatures"], dataset["group"]) == ({"n": 1, "p": None, "k": 3}, "g")


def test_a_whole_number_and_a_fraction_are_different_parameters(http, path):
    for value in (1, 1.0, True):
        written = ok(post(http, path, "algorithms", {"name": "a", "parameters": {"size": value}}))
        stored = ok(http.get(f"{path}/algorithms"))["items"][0]["parameters"]["size"]
        assert (written["replaced"], type(stored)) == (1, type(value))


def test_deleting_a_dataset_or_an_algorithm_takes_its_results(http, path):
    assert ok(http.delete(f"{path}/datasets", params={"name": "d0"}))["deleted"] == 1
    assert ok(http.delete(f"{path}/algorithms", params={"name": "a"}))["deleted"] == 1
    assert ok(http.get(path))["counts"] == {"datasets": 2, "algorithms": 3, "results": 6}


def test_a_delete_needs_a_name_and_stays_in_its_scenario(http, path, scenario_name):
    other = create(http, f"{scenario_name}-other", ladder())
    refused(http.delete(f"{path}/results"), 422)
    refused(http.delete(f"{path}/results", params={"dataset": "d0", "algoritm": "a"}), 422)
    assert ok(http.delete(f"{path}/results", params={"algorithm": "a"}))["deleted"] == 3
    ok(http.delete(path), 204)
    refused(http.get(path), 404)
    assert len(ok(http.get(f"{other}/results"))["items"]) == 12


def test_pages_hold_each_row_once(http, path):
    rows, params = [], {"limit": 5}
    while params.get("cursor", True):
        page = ok(http.get(f"{path}/results", params=params))
        rows += [(row["dataset"], row["algorithm"]) for row in page["items"]]
        params["cursor"] = page["next_cursor"]
    assert rows == [(row["dataset"], row["algorithm"]) for row in ladder()]
    assert "cursor" in refused(http.get(f"{path}/results", params={"cursor": "x"}), 422)


def test_writers_that_race_lose_nothing(http, scenario_name):
    path = create(http, scenario_name)
    rows = ladder("abcdefgh", datasets=4)

    def write(row):
        while (answer := post(http, path, "results", row)).status_code == 503:
            pass  # on a busy machine, the others may hold the lock for longer than one waits
        return ok(answer)

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(write, rows))
    assert sorted(answer["revision"] for answer in answers) == list(range(1, 33))
    assert ok(http.get(path))["counts"] == {"datasets": 4, "algorithms": 8, "results": 32}


def test_any_name_and_score_come_back_as_they_went_in(http, scenario_name):
    path = create(http, scenario_name, metric="score")

    @settings(max_examples=30)
    @given(NAMES, NAMES, SCORES)
    def round_trip(dataset, algorithm, score):
        key = {"dataset": dataset, "algorithm": algorithm}
        ok(post(http, path, "results", key | {"score": score}))
        (row,) = ok(http.get(f"{path}/results", params=key))["items"]
        assert (row["dataset"], row["algorithm"], row["score"]) == (dataset, algorithm, score)

    round_trip()
