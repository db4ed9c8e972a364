import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from algorank.errors import InvalidInput
from algorank.metafeatures import define_problem, extract, extraction

pytestmark = pytest.mark.slow

ROWS = 150


def predictors(rows=ROWS):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    return table.assign(colour=rng.choice(["red", "green", "blue"], rows))


def linear_classes(rows=ROWS):
    table = predictors(rows)
    return table.assign(y=np.where(table.a + table.b > 0, "yes", "no"))


def linear_quantities():
    table = predictors()
    return table.assign(y=3 * table.a + 0.1 * table.noise)


def describe(table, task=None):
    return extract(define_problem(table, "y", task))


def undefined(described):
    return {name for name, value in described.metafeatures.items() if value is None}


@pytest.fixture(scope="module")
def classes():
    return describe(linear_classes())


@pytest.fixture(scope="module")
def quantities():
    return describe(linear_quantities())


def test_each_task_has_over_eighty_defined_metafeatures(classes, quantities):
    assert (len(classes.metafeatures), len(quantities.metafeatures)) == (146, 128)
    assert undefined(classes) == undefined(quantities) - {"StdvNominalAttDistinctValues"} == set()
    assert classes.warnings == []


def test_landmarkers_tell_a_linear_problem_from_one_that_is_not(classes, quantities):
    table = predictors()
    crossed = describe(table.assign(y=table.a * table.b > 0)).metafeatures
    curved = describe(table.assign(y=table.a**2)).metafeatures
    for linear in (classes.metafeatures, quantities.metafeatures):
        assert linear["LandmarkLinearScore"] > 0.93
        assert linear["LandmarkLinearOverTrees"] > 0
    assert crossed["LandmarkLinearScore"] < 0.7
    assert curved["LandmarkLinearScore"] < 0.2
    for bent in (crossed, curved):
        assert bent["LandmarkLinearOverKernel"] < -0.5
        assert bent["LandmarkLinearOverTrees"] < -0.5


def test_landmarkers_are_scored_on_rows_that_they_did_not_see():
    coin = np.random.default_rng(1).integers(2, size=ROWS)
    assert describe(predictors().assign(y=coin)).metafeatures["LandmarkBestScore"] < 0.65


def test_subsampling_landmarkers_show_what_more_rows_bring():
    table = predictors(900)
    values = describe(table.assign(y=np.sin(3 * table.a))).metafeatures
    scores = [values[f"{size}TreeScore"] for size in ("Subsample64", "Subsample256", "Landmark")]
    assert scores[0] < scores[1] < scores[2]
    assert values["Subsample64TreeGain"] > 1 > abs(values["Subsample64LinearGain"])


def test_columns_are_described_one_by_one():
    table = linear_quantities().assign(row=range(ROWS))
    table.loc[: ROWS // 10 - 1, "b"] = np.nan
    columns = {column["name"]: column for column in describe(table).columns}
    assert list(columns) == ["a", "b", "noise", "colour", "row"]
    assert [columns[name]["kind"] for name in ("a", "colour", "row")] == [
        "numeric",
        "nominal",
        "id",
    ]
    assert columns["b"]["missing"] == 0.1
    assert columns["colour"]["distinct"] == 3
    assert columns["a"]["correlation"] == pytest.approx(table.a.corr(table.y), abs=1e-4)
    assert columns["b"]["skewness"] == pytest.approx(table.b.skew(), abs=1e-4)
    assert columns["b"]["kurtosis"] == pytest.approx(table.b.kurt(), abs=1e-4)
    assert columns["a"]["information"] > 0.8 > 0.05 > columns["colour"]["information"]


def test_geometry_sees_copied_columns_and_rows():
    table = linear_classes().drop(columns="colour").assign(twice=lambda table: 2 * table.a)
    values = describe(pd.concat([table, table])).metafeatures
    assert values["MaxFeatureCorrelation"] == pytest.approx(1)
    assert values["ComponentsFor95PercentShare"] == 3 / 4
    assert values["DuplicateRowShare"] == 1 / 2


def test_the_spelling_of_labels_and_the_order_of_columns_change_nothing(classes):
    """Beyond which of two classes is the positive one."""
    renamed = linear_classes().replace({"yes": "b", "no": "a", "red": "apple"}).iloc[:, ::-1]
    assert describe(renamed).metafeatures == pytest.approx(classes.metafeatures)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
def test_units_change_only_means_and_deviations(classes, unit):
    table = linear_classes()
    rescaled = describe(table.assign(a=table.a * unit)).metafeatures
    changed = [
        name
        for name, value in classes.metafeatures.items()
        if rescaled[name] != pytest.approx(value)
    ]
    assert changed
    assert all("MeansOf" in name or "StdDevOf" in name for name in changed)


@pytest.mark.parametrize(
    ("columns", "warning"),
    [
        ({"y": ["rare", *linear_classes().y[1:]]}, "single row"),
        ({"same": 1.0}, "Left out as constant: 'same'"),
        ({"void": np.nan}, "Left out as empty: 'void'"),
        ({"y": [None, *linear_classes().y[1:]]}, "Dropped 1 of 150 rows"),
        ({"ref": [f"A-{row}" for row in range(ROWS)]}, "Left out as identifiers: 'ref'"),
        ({"note": [f"Rang about order {row}" for row in range(ROWS)]}, "parts of words: 'note'"),
        ({"when": pd.date_range("2021-01-01", periods=ROWS).astype(str)}, "Read as dates"),
    ],
)
def test_an_awkward_column_gives_a_warning_and_spoils_nothing(columns, warning):
    described = describe(linear_classes().assign(**columns))
    assert undefined(described) == set()
    assert [warning in text for text in described.warnings] == [True]


def test_a_large_table_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(extraction, "MOST_CELLS", 8000)
    table = linear_classes(5000)
    table.loc[4321, "y"] = table.loc[4322, "y"] = "rare"
    described = describe(table)
    assert described.metafeatures["NumberOfInstances"] == 5000
    assert described.metafeatures["MinorityClassSize"] == 2
    assert described.metafeatures["MeanStdDevOfNumericAtts"] == pytest.approx(1, abs=0.05)
    assert "2,000 of 5,000 rows" in described.warnings[0]
    assert "Landmarkers use a sample: 1,200 of 5,000 rows" in described.warnings[1]


def test_a_wide_table_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(extraction, "MOST_COLUMNS", 50)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 210))).assign(y=["a", "b"] * 15)
    described = describe(table)
    assert (described.metafeatures["NumberOfFeatures"], len(described.columns)) == (211, 50)
    assert "50 of 210 columns" in described.warnings[0]
    assert "200 of the encoded columns" in described.warnings[1]


def test_too_few_rows_leave_only_the_landmarkers_undefined():
    described = describe(linear_classes(8))
    assert all(name.startswith(("Landmark", "Subsample")) for name in undefined(described))
    assert described.warnings == ["Landmarkers need 10 rows, so they have no values."]


CELLS = st.sampled_from(
    [
        st.floats(),
        st.sampled_from([0.0, 0.0, 0.0, 1.0, np.nan]),
        st.integers(-(2**62), 2**62),
        st.sampled_from(["a", "b", "", None, "2021-03-04", 1, True]),
        st.text(max_size=4),
    ]
)


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 16))
    return pd.DataFrame(
        {name: draw(st.lists(draw(CELLS), min_size=rows, max_size=rows)) for name in "aby"}
    )


@pytest.mark.filterwarnings("error")
@settings(max_examples=12, deadline=None, derandomize=True)
@given(tables())
def test_any_table_is_refused_or_described_in_plain_json(classes, quantities, table):
    try:
        problem = define_problem(table, "y")
    except InvalidInput:
        reject()
    described = extract(problem)
    usual = classes if described.task == "classification" else quantities
    assert list(described.metafeatures) == list(usual.metafeatures)
    assert json.loads(json.dumps(described.columns, allow_nan=False)) == described.columns
    assert all(value is None or np.isfinite(value) for value in described.metafeatures.values())
