from itertools import product

import numpy as np
import pytest

from algorank.core.configuration import Configuration


def f_classif():
    pass


@pytest.mark.parametrize(
    ("spellings", "name"),
    [
        ([{"k": "rbf", "C": 1}, {"C": np.int64(1), "k": np.str_("rbf")}], "M(C=1, k=rbf)"),
        ([{"C": 0.1}, {"C": np.float32(0.1)}, {"C": np.float64(0.1)}], "M(C=0.1)"),
        ([{"C": 0.0}, {"C": -0.0}], "M(C=0.0)"),
        ([{"C": np.inf}, {"C": "inf"}], "M(C=inf)"),
        ([{"bias": True}, {"bias": np.True_}], "M(bias=True)"),
        ([{"depth": None}], "M(depth=None)"),
        ([{"n": (1, 2)}, {"n": [1, np.int32(2)]}], "M(n=[1, 2])"),
        ([{"w": {10: 5, 2: 1}}, {"w": {"2": 1, "10": 5}}], "M(w={'2': 1, '10': 5})"),
        ([{"f": f_classif}, {"f": "<function f_classif at 0x7fe4>"}], "M(f=<function f_classif>)"),
        ([{"e": "A(b=1,\n    c=2)"}, {"e": "A(b=1, c=2)"}], "M(e=A(b=1, c=2))"),
        ([{}], "M"),
    ],
)
def test_every_spelling_has_one_key_and_one_name(spellings, name):
    configurations = [Configuration.of("M", parameters) for parameters in spellings]
    assert len(set(configurations)) == 1
    assert {configuration.name() for configuration in configurations} == {name}


@pytest.mark.parametrize("longest", [20, 2000])
def test_different_configurations_never_share_a_key_or_a_name(longest):
    values = [
        1,
        1.0,
        True,
        "1",
        "1.0",
        "True",
        "'1'",
        None,
        "None",
        "",
        [1],
        "[1]",
        ["1"],
        {},
        "{}",
    ]
    values += ["1, b=1", "f(", "1)", "f(, b=1)", "x", "x, b=x"]
    grid = [{}, {"a=x, b": "x"}] + [{name: value} for name, value in product("ab", values)]
    grid += [{"a": a, "b": b} for a, b in product(values, values)]
    every = [Configuration.of(family, each) for family, each in product([None, "M", "N"], grid)]
    assert len(set(every)) == len({each.name(longest) for each in every}) == len(every)
    assert max(len(each.name(longest)) for each in every) <= longest
