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


def test_one_of_several_measures_is_chosen(tmp_path):
    description = """performance_measures: [runtime, repetition]
performance_type: [runtime, solution_quality]
maximize: [false, true]
algorithm_cutoff_time: '?'
"""
    path = save_zip(tmp_path / "a.zip", SCENARIO | {"description.txt": description})
    with pytest.raises(InvalidInput, match=r"'runtime', 'repetition'.*score_column"):
        load(path)
    source = load(path, score_column="repetition").source
    assert (source.direction, source.failure_score) == ("maximize", None)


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
