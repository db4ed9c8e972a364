"""No run takes the place of another, in one file or across files."""

import numpy as np
import pandas as pd
import pytest

from algorank.core.run_numbers import RUN_NUMBER_SHIFT
from algorank.formats.tables import delimited


def keys(imported):
    return set(imported.rows("dataset", "algorithm", "repetition", "fold"))


@pytest.mark.parametrize(
    "text",
    ["dataset,model,score,date\na,x,1,May\na,x,1,June\na,x,3,\n", "dataset,x\na,1\na,1\na,3\n"],
)
def test_repeated_rows_are_repetitions(read, text):
    imported = read(text)
    assert imported.rows("repetition", "score") == [(1, 1), (2, 1), (3, 3)]
    assert "row 3" in imported.warnings


def test_repeats_are_counted_over_all_chunks(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARS", 600)
    names = np.random.default_rng(0).choice(list("abcdefgh"), (150, 2))
    frame = pd.DataFrame(names, columns=["dataset", "algorithm"])
    expected = frame.groupby([*frame]).cumcount() + 1
    imported = read(frame.assign(score=1).to_csv(index=False))
    assert imported.results["repetition"].tolist() == expected.tolist()


def test_of_rows_with_one_seed_only_a_copy_is_left_out(read):
    imported = read("dataset,model,seed,score\na,x,7,1\na,x,7,1\na,x,7,2\n")
    assert imported.rows("score") == [(1,), (2,)]
    assert len(keys(imported)) == 2
    assert "row 3: left out, since it is a copy" in imported.source.left_out[0]


@pytest.mark.parametrize(
    "header", ["run_id,score,algorithm", "trial,score,algorithm", "number,value,params_kind"]
)
def test_runs_of_two_files_add_up_and_a_grown_file_adds_its_new_ones(read, header):
    first, other, grown = (
        keys(read(f"{header}\n{rows}", dataset="d"))
        for rows in ["0,0.5,x\n1,0.6,x\n", "0,0.7,x\n1,0.8,x\n", "2,0.5,x\n1,0.60,x\n0,0.5,x\n"]
    )
    assert len(first | other) == 4
    assert first < grown
    assert sorted((key[2] >> RUN_NUMBER_SHIFT) - 1 for key in grown) == [0, 1, 2]


def test_the_folds_of_a_run_stay_together(read, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARS", 40)
    text = "run_id,dataset,model,fold,score\n1,a,x,0,0.5\n2,a,x,0,0.5\n1,a,x,1,0.6\n2,a,x,1,0.7\n"
    one, two, *again = read(text).results["repetition"]
    assert again == [one, two]
    assert one != two


def test_a_run_gets_the_repetition_that_stores_already_hold(read):
    assert read("run_id,dataset,model,score,time\n3,a,x,0.5,2\n").rows("repetition") == [(325063,)]


@pytest.mark.parametrize(
    ("column", "options"), [("seed", {}), ("run", {}), ("run_id", {"repetition_column": "run_id"})]
)
def test_a_correction_can_name_its_repetition(read, column, options):
    imported = read(f"{column},dataset,model,score\n42,a,x,1\n", **options)
    assert imported.rows("repetition") == [(42,)]
