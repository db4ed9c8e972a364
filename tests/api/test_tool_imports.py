"""Other tools' files, where what the scenario holds already decides how they are read."""

import pytest

from algorank.errors import Conflict
from algorank.formats import ImportOptions
from algorank.services.imports import import_path
from support.files import save
from support.service import ACCURACY, api_alone, new_database, ok

EVALUATIONS = (
    "run_id,task_id,setup_id,flow_name,data_id,data_name,function,value\n"
    "{0},{0},1,J48,61,iris,predictive_accuracy,0.5\n"
)


@pytest.fixture(scope="module")
def api(server):
    with api_alone(new_database(server)) as http:
        yield http


@pytest.fixture
def send(api, scenario_name, tmp_path):
    def send(text, **options):
        store, path = api.app.state.store, save(tmp_path / "a.csv", text)
        with store.transaction() as connection:
            import_path(
                store, connection, scenario_name, path, ImportOptions(**ACCURACY, **options)
            )

    return send


@pytest.fixture
def listed(api, scenario_name):
    return lambda kind: ok(api.get(f"/v1/scenarios/{scenario_name}/{kind}"))["items"]


def test_a_search_without_a_family_does_not_replace_another_estimators(send, listed):
    search = "param_alpha,mean_test_score\n1,{}\n"
    send(search.format(0.5), dataset="d")
    with pytest.raises(Conflict, match="Set family"):
        send(search.format(0.75), dataset="d")
    assert [result["score"] for result in listed("results")] == [0.5]


def test_openml_files_join_by_id(send, listed):
    qualities = "did,name,NumberOfClasses\n61,iris,3\n"
    for text in (EVALUATIONS.format(59), qualities, EVALUATIONS.format(1939)):
        send(text)
    assert {each["name"]: each["metafeatures"] for each in listed("datasets")} == {
        "iris": {"NumberOfClasses": 3},
        "iris [task 1939]": {"NumberOfClasses": 3},
    }


def test_a_later_file_follows_the_scenarios_space_and_metrics(send, listed):
    first = "dataset,rate,val_acc,test_acc,logloss\na,0.5,0.75,0.5,1\na,0.25,0.5,0.5,1\n"
    send(first, space="infer", score_column="val_acc")
    send("dataset,rate,val_acc,test_acc,neg_log_loss\nb,1,0.25,0.125,-2\n")
    (result,) = [each for each in listed("results") if each["dataset"] == "b"]
    assert (result["algorithm"], result["score"]) == ("rate=1.0", 0.25)
    assert result["metrics"] == {"test_acc": 0.125, "logloss": 2}
