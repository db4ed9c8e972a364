import numpy as np
import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.formats import read_data_file
from algorank.tabular.schema import Schema
from support.files import save, save_zip

DATA = pd.DataFrame(
    {
        "age": [34, 51, 28],
        "income": [1234.5, np.nan, -0.25],
        "zip": ["01067", "80331", "20095"],
        "city": ["Zürich", None, "Bern"],
        "member": [True, False, True],
    }
)
WRITERS = {
    "a.csv": lambda path: DATA.to_csv(path, index=False),
    "indexed.csv": DATA.to_csv,
    "german.csv": lambda path: DATA.to_csv(
        path, sep=";", decimal=",", na_rep="NA", encoding="cp1252"
    ),
    "a.tsv.gz": lambda path: DATA.to_csv(path, sep="\t", na_rep="?", encoding="utf-16"),
    "titled.csv": lambda path: save(path, "Customers\n\n" + DATA.to_csv(index=False) + ",,,,\n"),
    "a.csv.zip": DATA.to_csv,
    "a.xlsx": DATA.to_excel,
    "a.parquet": DATA.set_axis([7, 3, 5]).to_parquet,
    "a.json": DATA.to_json,
    "a.jsonl": lambda path: DATA.to_json(path, orient="records", lines=True),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_way_of_saving_gives_the_same_frame(tmp_path, name):
    WRITERS[name](tmp_path / name)
    read = Schema().fit_transform(read_data_file(tmp_path / name))
    pd.testing.assert_frame_equal(read, Schema().fit_transform(DATA))
    assert list(read) == list(DATA)


def test_arff_keeps_its_levels_dates_and_sparse_rows(tmp_path):
    text = """@relation r
@attribute 'the day' date "yyyy-MM-dd"
@attribute x integer
@attribute class {2, 1}
@data
2021-03-04,3,1
{0 2021-03-05}
"""
    frame = read_data_file(save(tmp_path / "a.arff", text))
    assert frame.to_dict("list") == {
        "the day": ["2021-03-04", "2021-03-05"],
        "x": [3, 0],
        "class": ["1", "2"],
    }
    assert list(frame["class"].cat.categories) == ["2", "1"]


def test_cells_of_text_come_as_they_are(tmp_path):
    frame = read_data_file(save(tmp_path / "a.csv", 'price,rate,size\n"250,000",12%,NA\n'))
    assert frame.iloc[0].tolist() == ["250,000", "12%", "NA"]


def test_a_last_row_of_the_class_average_is_no_footer(tmp_path):
    frame = read_data_file(save(tmp_path / "a.csv", "grade,x\naverage,1\ngood,2\naverage,3\n"))
    assert len(frame) == 3


def test_sparse_rows_and_single_columns_keep_their_header(tmp_path):
    assert list(read_data_file(save(tmp_path / "a.csv", "a,b,c\n1,,\n,2,\n"))) == ["a", "b", "c"]
    assert read_data_file(save(tmp_path / "a.csv", "a b\nx y\n")).to_dict("list") == {
        "a b": ["x y"]
    }


def test_faults_are_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"Cannot read .*absent\.csv"):
        read_data_file(tmp_path / "absent.csv")
    with pytest.raises(InvalidInput, match="no rows"):
        read_data_file(save(tmp_path / "a.csv", "a,b\n"))
    with pytest.raises(InvalidInput, match=r"'train.csv', 'test.csv'. Give one"):
        read_data_file(save_zip(tmp_path / "a.zip", {"train.csv": "a", "test.csv": "a"}))
