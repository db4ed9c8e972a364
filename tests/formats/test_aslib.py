import pytest

from algorank.errors import InvalidInput
from algorank.records import Algorithm, Dataset
from support.files import load, save_zip

SCENARIO = {
    "description.txt": """scenario_id: toy
performance_measures: [runtime]
performance_type: [runtime]
maximize: [false]
algorithm_cutoff_time: 100
""",
    "algorithm_runs.arff": """@RELATION runs
@ATTRIBUTE runstatus {ok , timeout , memout , not_applicable , crash , other}
@ATTRIBUTE algorithm STRING
@ATTRIBUTE runtime NUMERIC
@ATTRIBUTE repetition NUMERIC
@ATTRIBUTE instance_id STRING
@DATA
ok,quick,0,1,'a,b'
ok,quick,2,2,'a,b'
ok,slow,99,1,'a,b'
crash,broken,0.1,1,'a,b'
""",
    "feature_values.arff": """@relation features
@attribute repetition numeric
@attribute instance_id string
@attribute size numeric
@attribute depth numeric
@data
1,'a,b',10,?
2,'a,b',20,?
""",
    "cv.arff": """@relation cv
@attribute instance_id string
@attribute repetition numeric
@attribute fold numeric
@data
'a,b',2,9
'a,b',1,4
""",
    "algorithm_feature_values.arff": """@relation traits
@attribute algorithm string
@attribute repetition numeric
@attribute lines numeric
@data
quick,1,300
""",
    "readme.txt": "A toy.",
}


def test_a_runtime_scenario(tmp_path):
    imported = load(
        save_zip(tmp_path / "a.zip", {f"TOY/{n}": text for n, text in SCENARIO.items()})
    )
    source = imported.source
    assert (source.format, source.metric, source.direction) == ("aslib", "runtime", "minimize")
    assert source.failure_score == 1000
    assert imported.rows("dataset", "runtime", "repetition")[:2] == [("a,b", 0, 1), ("a,b", 2, 2)]
    assert [algorithm.name for algorithm in imported.best_first()] == ["quick", "slow", "broken"]
    assert source.datasets == [Dataset("a,b", {"size": 15, "depth": None}, evaluation_fold=4)]
    assert source.algorithms == [Algorithm("quick", traits={"lines": 300})]
    assert "'readme.txt'" in imported.warnings


def test_the_first_measure_is_the_main_one_and_performance_type_tells_the_runtime(tmp_path):
    description = """performance_measures: [obj, seconds_used, gap]
performance_type: [solution_quality, runtime, solution_quality]
maximize: [yes, no, no]
algorithm_cutoff_time: 100
"""
    columns = dict.fromkeys(["instance_id", "algorithm"], "STRING")
    columns |= dict.fromkeys(["obj", "seconds_used", "gap"], "NUMERIC")
    header = "".join(f"@ATTRIBUTE {name} {kind}\n" for name, kind in columns.items())
    runs = f"@RELATION runs\n{header}@DATA\na,x,-7,20,3\n"
    path = save_zip(
        tmp_path / "a.zip", {"description.txt": description, "algorithm_runs.arff": runs}
    )
    imported = load(path)
    source = imported.source
    assert (source.metric, source.direction, source.failure_score) == ("obj", "maximize", None)
    assert source.metrics == {"gap": "minimize"}
    assert imported.rows("score", "runtime", "metric:gap") == [(-7, 20, 3)]
    source = load(path, score_column="seconds_used").source
    assert (source.direction, source.failure_score) == ("minimize", 1000)
    assert source.metrics == {"obj": "maximize", "gap": "minimize"}


def test_a_description_may_give_single_values_and_say_no(tmp_path):
    description = "performance_measures: runtime\nperformance_type: runtime\nmaximize: no\n"
    path = save_zip(tmp_path / "a.zip", SCENARIO | {"description.txt": description})
    assert load(path).source.direction == "minimize"


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"direction": "maximize"}, "minimize, not maximize"),
        ({"description.txt": "performance_measures: [runtime]"}, {}, "true or false in maximize"),
        ({}, {"metric": "rmse"}, "'runtime', but the scenario's is 'rmse'"),
        ({"description.txt": "a: [b"}, {}, "not valid YAML"),
        ({"description.txt": None}, {}, "needs description.txt"),
    ],
)
def test_metric_and_direction_are_never_guessed(tmp_path, changes, options, message):
    entries = {name: text for name, text in (SCENARIO | changes).items() if text}
    with pytest.raises(InvalidInput, match=message):
        load(save_zip(tmp_path / "a.zip", entries), **options)
