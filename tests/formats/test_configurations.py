"""One configuration is one algorithm, whichever tool printed it."""

import pandas as pd
import pytest

from algorank.errors import InvalidInput
from support.files import load


def grid_search(tmp_path, params, datasets="d"):
    frame = pd.DataFrame({"params": params, "mean_test_score": 0.5})
    frame.assign(dataset=list(datasets * len(params))[: len(params)]).to_csv(tmp_path / "cv.csv")
    return load(tmp_path / "cv.csv", family="M")


def study(tmp_path, values, datasets="d"):
    frame = pd.DataFrame({"number": range(len(values)), "value": 0.5, "params_x": values})
    frame.assign(dataset=list(datasets * len(values))[: len(values)]).to_csv(tmp_path / "t.csv")
    return load(tmp_path / "t.csv", family="M")


@pytest.mark.parametrize(
    ("printed", "name", "value"),
    [
        ("np.True_", "True", True),
        ("np.float64(0.5)", "0.5", 0.5),
        ("None", "None", None),
        ("(np.int64(1), 2)", "[1, 2]", [1, 2]),
        ("{1: 5, 0: 1}", "{'0': 1, '1': 5}", {"0": 1, "1": 5}),
        ("18446744073709551615", "18446744073709551615", 2**64 - 1),
        ("<function f_classif at 0x7fe4>", "<function f_classif>", "<function f_classif>"),
        ("K(f=<function f at 0x7f>)", "K(f=<function f>)", "K(f=<function f>)"),
        ("RandomState(MT19937) at 0x7F", "RandomState(MT19937)", "RandomState(MT19937)"),
    ],
)
def test_a_value_reads_alike_in_a_dict_and_in_a_column(tmp_path, printed, name, value):
    for imported in (grid_search(tmp_path, [f"{{'x': {printed}}}"]), study(tmp_path, [printed])):
        (algorithm,) = imported.source.algorithms
        assert (algorithm.name, algorithm.parameters) == (f"M(x={name})", {"x": value})


def test_one_grid_on_many_datasets_is_one_set_of_algorithms(tmp_path):
    params = [
        f"{{'depth': {depth}, 'f': <function <lambda> at 0x{address}>}}"
        for depth in (None, 3)
        for address in ("7f01", "7f02")
    ]
    assert [each.name for each in grid_search(tmp_path, params, "de").source.algorithms] == [
        "M(depth=None, f=<function <lambda>>)",
        "M(depth=3, f=<function <lambda>>)",
    ]


def test_objects_that_differ_only_in_their_address_are_not_merged(tmp_path):
    lambdas = [f"<function <lambda> at 0x7f0{i}>" for i in (1, 2)]
    with pytest.raises(InvalidInput, match=r"row 3, column 'params_x'.*memory address"):
        study(tmp_path, lambdas)
    with pytest.raises(InvalidInput, match=r"row 3, column 'params'.*memory address"):
        grid_search(tmp_path, [f"{{'x': {each}}}" for each in lambdas])
    reruns = study(tmp_path, [each.replace("<lambda>", "f") for each in lambdas])
    assert len(reruns.source.algorithms) == 1


def test_the_names_of_ordinary_files_stay_as_stores_have_them(tmp_path):
    params = [
        "{'k': 'rbf', 'C': 1.0}",
        "{'C': 1e-05}",
        "{'e': SVC(C=2, gamma=1), 's': '<a>'}",
        "{}",
    ]
    assert grid_search(tmp_path, params).results["algorithm"].tolist() == [
        "M(C=1.0, k=rbf)",
        "M(C=1e-05)",
        "M(e=SVC(C=2, gamma=1), s=<a>)",
        "M",
    ]
    values = ["0.5", "1.0", "TRUE", "none", "a,b", "(0.1, 0.5]", "inf"]
    assert study(tmp_path, values).results["algorithm"].tolist() == [
        f"M(x={value})" for value in ["0.5", "1", "True", "none", "a,b", "(0.1, 0.5]", "inf"]
    ]
