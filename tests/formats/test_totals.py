"""A last row called `total` or `mean` is left out only if it is one, and never without a word."""

import io

import pandas as pd
import pytest

from algorank.formats.tables import delimited
from support.files import read_table, save

CLASSES = "kind,size,weight\npartial,1,0.25\nnone,2,0.5\npartial,7,0.25\n"


def write(folder, name, text):
    if name.endswith(".csv"):
        return save(folder / name, text)
    pd.read_csv(io.StringIO(text), keep_default_na=False).to_excel(folder / name, index=False)
    return folder / name


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_sums_and_means_are_left_out(tmp_path, name):
    cells, remarks = read_table(write(tmp_path, name, CLASSES + "Total,10,1\nmean,3.3,0.33\n"))
    assert list(cells["kind"]) == ["partial", "none", "partial"]
    assert "row 5: left out the 'Total' row" in remarks
    assert "row 6: left out the 'mean' row" in remarks


@pytest.mark.parametrize(
    "text",
    [
        CLASSES + "Total,,\n",
        CLASSES + "Total,10,\n",
        "id,size\n1,5\n2,6\n3,7\nTotal,99\n",
        "dataset,algorithm,score\na,x,1\na,y,2\nb,x,4\nTotal,,99\n",
        "kind;size\na;0,5\nb;1.000,5\nc;2\nTotal;1.003\n",
    ],
)
def test_other_shapes_of_a_total(tmp_path, text):
    cells, remarks = read_table(save(tmp_path / "a.csv", text))
    assert len(cells) == 3
    assert "row 5: left out the 'Total' row" in remarks


@pytest.mark.parametrize(
    "text",
    [
        CLASSES + "total,4,0.75\n",
        CLASSES + "mean,10,0.75\n",
        CLASSES.replace("none", "total") + "total,10,1\n",
        "kind,a,b\nx,0,0\ny,0,0\nz,0,0\nmean,0,0\n",
        "kind\na\nb\nc\ntotal\n",
    ],
)
def test_a_class_of_that_name_is_kept(tmp_path, text):
    cells, remarks = read_table(save(tmp_path / "a.csv", text))
    assert len(cells) == 4
    assert "row 5: kept the" in remarks


@pytest.mark.parametrize("block", range(20, 26))
def test_a_total_is_checked_against_every_chunk(tmp_path, monkeypatch, block):
    monkeypatch.setattr(delimited, "_BLOCK_CHARS", block)
    text = "kind,size\n" + "a,1\n" * 42 + "Total,42\n"
    assert len(read_table(save(tmp_path / "a.csv", text))[0]) == 42
