"""Rankings, and which model gives them."""

import pytest

from support.service import api_alone, create, current_default, fit, ladder, ok, refused


def rank(http, path, **request):
    return ok(http.post(f"{path}/rankings", json=request))


def order(ranking):
    return "".join(entry["algorithm"] for entry in ranking["ranking"])


def test_a_stopgap_answers_until_the_first_fit_and_says_so(database_url):
    with api_alone(database_url) as http:
        path = create(http, "new", ladder())
        ranking = rank(http, path)
        assert (ranking["method"], order(ranking)) == ("average_rank", "abcd")
        assert "not ready" in ranking["warnings"][0]
        assert rank(http, path)["model"] == ranking["model"]

        session = ok(http.post(f"{path}/sessions", json={}), 201)
        assert (session["cost"], session["next"]["algorithm"]) == ("seconds", "d")
        assert ok(http.get(f"/v1/models/{session['model']}"))["options"] == {"q": 1 / 16}


def test_the_default_follows_the_history(http, path):
    first = current_default(http, path)
    ranking = rank(http, path)
    assert (ranking["model"], ranking["method"], order(ranking)) == (first, "auto", "abcd")
    assert ranking["warnings"] == []

    newcomer = [{"dataset": f"d{i}", "algorithm": "z", "score": 0.99} for i in range(3)]
    ok(http.post(f"{path}/results", json={"results": newcomer}))
    assert order(rank(http, path, candidates=["b", "z"])) == "zb"
    assert current_default(http, path) != first
    assert order(rank(http, path, top=2)) == "za"


def test_the_old_default_answers_during_a_refit(server, http, path):
    old = current_default(http, path)
    with api_alone(server.database_url, refit_delay_seconds=3600) as slow:
        ok(slow.post(f"{path}/results", json={"results": ladder("z")}))
    ranking = rank(http, path)
    assert (ranking["model"], order(ranking)) == (old, "abcd")
    assert "revision 1 of 2" in ranking["warnings"][0]


def test_a_minimised_metric_ranks_failures_last_and_keeps_its_units(http, scenario_name):
    timeouts = [{"dataset": f"d{i}", "algorithm": "e", "status": "timeout"} for i in range(3)]
    settings = {"metric": "par10", "direction": "minimize", "failure_score": 1e4}
    ranking = rank(http, create(http, scenario_name, ladder() + timeouts, **settings))
    assert order(ranking) == "dcbae"
    best = ranking["ranking"][0]
    assert best["expected_score"] == pytest.approx(0.86)
    assert best["interval"]["low"] < 0.86 < best["interval"]["high"]


def test_metafeatures_steer_a_ranking_and_mismatches_are_named(http, scenario_name):
    small = [row | {"dataset": "small"} for row in ladder("ab", 1)]
    large = [row | {"dataset": "large"} for row in ladder("ba", 1)]
    path = create(http, scenario_name, small + large)
    datasets = [
        {"name": "small", "metafeatures": {"rows": 10, "classes": 2}},
        {"name": "large", "metafeatures": {"rows": 1e6, "classes": 2}},
    ]
    ok(http.post(f"{path}/datasets", json={"datasets": datasets}))
    model = fit(http, path, "knn", k=1)

    ranking = rank(http, path, model=model, metafeatures={"rows": 9e5, "Rows": 1})
    assert order(ranking) == "ba"
    nearest = ranking["similar_datasets"][0]
    assert (nearest["dataset"], nearest["best_algorithm"]) == ("large", "b")
    unknown, absent = ranking["warnings"]
    assert "'Rows'" in unknown
    assert "'classes'" in absent


def test_a_sparse_history_shows_its_coverage(http, scenario_name):
    ranking = rank(http, create(http, scenario_name, ladder("ab", 4)[:-1]))
    assert [entry["coverage"] for entry in ranking["ranking"]] == [1, 0.75]


def test_requests_that_cannot_be_answered_say_why(http, path, scenario_name):
    assert "'nope'" in refused(http.post(f"{path}/rankings", json={"candidates": ["nope"]}), 422)
    empty = create(http, f"{scenario_name}-empty")
    assert "Add results" in refused(http.post(f"{empty}/rankings", json={}), 422)
    foreign = {"model": rank(http, path)["model"]}
    refusal = refused(http.post(f"{empty}/rankings", json=foreign), 409)
    assert "another scenario" in refusal
    assert scenario_name not in refusal  # a key may be limited to the one that it asked


def test_algorithms_with_parameters_need_no_results(http, scenario_name):
    path = create(http, scenario_name)
    algorithms = [{"name": f"depth{n}", "parameters": {"depth": n}} for n in range(1, 9)]
    ok(http.post(f"{path}/algorithms", json={"algorithms": algorithms}))
    session = ok(http.post(f"{path}/sessions", json={}), 201)
    assert "surrogate" in session["warnings"][0]
    assert session["next"]["algorithm"] == f"depth{session['next']['parameters']['depth']}"


def test_an_upload_answers_what_its_file_leaves_open(http):
    table = "kind;size\n" + "".join(f"{'ab'[n % 2]};{n + 1}.500\n" for n in range(8)) + "total;\n"

    def describe(**options):
        form = {"target": "kind", **options}
        return http.post("/v1/metafeatures", files={"file": ("t.csv", table)}, data=form)

    assert "--decimal" in refused(describe(), 422)
    described = ok(describe(decimal=",", delimiter=";", encoding="cp1252"))
    assert described["metafeatures"]["MaxMeansOfNumericAtts"] == 5000
    assert "left out the 'total' row" in " ".join(described["warnings"])


def test_an_uploaded_table_is_described(http):
    table = "size;kind\n" + "".join(f"{n},5;{'ab'[n % 2]}\n" for n in range(40))
    described = ok(
        http.post("/v1/metafeatures", files={"file": ("t.csv", table)}, data={"target": "kind"})
    )
    assert described["task"] == "classification"
    assert described["metafeatures"]["NumberOfInstances"] == 40
    wrong = http.post("/v1/metafeatures", files={"file": ("t.csv", table)}, data={"target": "y"})
    assert "'kind'" in refused(wrong, 422)
