"""Dates and free text become numbers that a model can learn from."""

import numpy as np
import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.metafeatures import define_problem, extract
from algorank.runner.pipelines import build_pipeline
from algorank.tabular import embedding
from algorank.tabular.schema import Schema
from support.tables import learn, with_pandas, write

FILLERS = "the parcel came on time with a box and it was very much as we had seen before".split()  # noqa: SIM905


def reviews(rows, seed, good="wonderful", bad="terrible"):
    rng = np.random.default_rng(seed)
    y = rng.choice(["good", "bad"], rows)
    words = ([*rng.choice(FILLERS, 6), good if label == "good" else bad] for label in y)
    return pd.DataFrame({"review": [" ".join(rng.permutation(each)) for each in words], "y": y})


def test_a_date_gives_its_instant_and_the_parts_that_vary():
    stamps = ["2024-02-29 18:30", "1969-12-31 00:00", None]
    months = ["2024-01-01", "2024-04-01", "2024-07-01"]  # all of them Mondays
    X = Schema().fit_transform(pd.DataFrame({"at": stamps, "month": months}))
    assert list(X) == [
        *("at", "month", "at (month)", "at (day)", "at (weekday)", "at (hour)", "month (month)")
    ]
    parts = [[2, 29, 3, 18.5, 1], [12, 31, 2, 0, 4], [*[np.nan] * 4, 7]]
    np.testing.assert_equal(X.iloc[:, 2:].to_numpy(), parts)


def test_a_feature_never_takes_the_name_of_a_column():
    table = pd.DataFrame({"at": ["2024-01-01", "2024-04-01"], "at (month)": [7, 8]})
    schema = Schema().fit(table)
    assert schema.outputs == {"at": ["at", "at (month)_"], "at (month)": ["at (month)"]}
    assert schema.transform(table).iloc[:, 1:].to_numpy().tolist() == [[7, 1], [8, 4]]


def test_text_alone_is_learnt_from_even_in_spellings_that_are_new():
    problem = define_problem(reviews(200, seed=0), "y")
    model = build_pipeline({"class": "sklearn.linear_model.LogisticRegression"}, problem)
    model.fit(problem.X, problem.y)
    new = reviews(100, seed=1, good="Wonderfully!", bad="TERRIBLY")
    assert model.score(new, new["y"]) > 0.95
    with pytest.raises(InvalidInput, match="lacks the columns 'review'"):
        model.predict(new[["y"]])


@pytest.mark.slow
def test_a_table_of_text_alone_is_described_by_its_own_column():
    described = extract(define_problem(reviews(60, seed=0), "y"))
    assert [(column["name"], column["kind"]) for column in described.columns] == [
        ("review", "text")
    ]
    assert described.metafeatures["NumberOfFeatures"] == 2
    assert described.metafeatures["LandmarkLinearScore"] > 0.9


def test_a_text_has_the_same_features_however_it_arrives(tmp_path, monkeypatch):
    table = reviews(60, seed=0)
    table.loc[:6, "review"] = ["", "NA", "None", "n/a", "  Très bien 👍 ", "a", "long " * 900]
    path = write(tmp_path, table)
    problem = learn(path)
    schema, X = problem.schema, problem.X
    assert not X[:4].any(axis=None)
    assert X[4:].any(axis="columns").all()
    for row in range(8):
        alone = schema.transform(with_pandas(path, [row]))
        np.testing.assert_equal(alone.iloc[0].to_numpy(), X.iloc[row].to_numpy())
    monkeypatch.setattr(embedding, "_CHUNK_CHARACTERS", 7 * 2000)
    for rows in (with_pandas(path), X, pd.DataFrame(X.to_dict())):
        pd.testing.assert_frame_equal(schema.transform(rows), X, check_exact=True)


def test_texts_with_nothing_in_common_give_their_length():
    texts = [f"{chr(97 + n) * n} {chr(945 + n)}" for n in range(1, 12)]
    X = Schema().fit_transform(pd.DataFrame({"note": texts}))
    np.testing.assert_allclose(np.expm1(X["note (length)"]), np.arange(3, 14))


def test_identifiers_stay_out_and_thousands_of_repeated_levels_stay_nominal():
    rows = np.arange(6000)
    table = {"ref": [f"R{n:x}" for n in rows], "shop": [f"Shop no {n % 3000}" for n in rows]}
    X = Schema().fit_transform(pd.DataFrame(table))
    assert list(X) == ["shop"]
    assert len(X["shop"].cat.categories) == 3000
