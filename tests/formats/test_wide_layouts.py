"""Which way a wide table runs, and what stands beside its scores."""

import pytest

from algorank.errors import InvalidInput
from algorank.records import Dataset
from support.files import load, save_zip

EXPECTED = [
    ("ecoli", "RF", 0.8),
    ("ecoli", "SVM", 0.7),
    ("yeast", "RF", 0.6),
    ("yeast", "SVM", 0.5),
]


@pytest.mark.parametrize(
    "text",
    [
        "Model,ecoli,yeast\nRF,0.8,0.6\nSVM,0.7,0.5\n",
        ",ecoli,yeast\nRF,0.8,0.6\nSVM,0.7,0.5\n",
        "Method \\ Dataset,ecoli,yeast\nRF,0.8,0.6\nSVM,0.7,0.5\n",
        "Dataset,ecoli,yeast\nRows,336,1484\nRF,0.8,0.6\nSVM,0.7,0.5\nBest,0.8,0.6\n",
        "#,Model,Year,ecoli,yeast,Avg.,Rank\n1,RF,2001,0.8,0.6,0.7,1\n2,SVM,1995,0.7,0.5,0.6,2\n",
        "Model,RF,SVM\necoli,0.8,0.7\nyeast,0.6,0.5\n",
        "dataset,RF,SVM,Best score,Winner\necoli,0.8,0.7,0.8,RF\nyeast,0.6,0.5,0.6,RF\n",
        "dataset,RF,std,SVM,std\necoli,0.8,0.01,0.7,0.02\nyeast,0.6,0.03,0.5,0.01\n",
    ],
)
def test_ways_to_lay_out_the_same_results(sheet, text):
    assert sorted(sheet(text).rows()) == EXPECTED


def test_unknown_models_down_the_rows(sheet):
    assert sheet("Method,d1\nours,0.5\ntheirs,0.4\n").rows()[1] == ("d1", "theirs", 0.4)


@pytest.mark.parametrize(
    "text",
    [
        "model,accuracy,f1\nx,0.5,0.4\n",
        "model,fold 1,fold 2\nx,0.5,0.4\n",
        "model,leaves,quality\nx,31,0.4\n",
        "corpus,model,quality\na,x,0.4\nb,x,0.5\n",
    ],
)
def test_other_columns_beside_the_models_are_no_datasets(sheet, text):
    with pytest.raises(InvalidInput, match=r"which column is the dataset.*format to wide"):
        sheet(text)


@pytest.mark.parametrize("names", ["RF,SVM", "ours,theirs"])
@pytest.mark.parametrize("header", ["Rows", "# instances", "n_rows"])
def test_a_column_that_describes_the_data_is_a_metafeature(sheet, header, names):
    imported = sheet(f'dataset,{header},{names}\necoli,336,0.8,0.7\nyeast,"1,484",0.6,0.5\n')
    assert imported.rows("score") == [(0.8,), (0.7,), (0.6,), (0.5,)]
    assert imported.source.datasets == [
        Dataset("ecoli", {header: 336}),
        Dataset("yeast", {header: 1484}),
    ]


def test_columns_that_may_be_either_need_the_format(sheet):
    text = "dataset,Rows,p,q\na,100,0.9,0.1\n"
    with pytest.raises(InvalidInput, match="'p', 'q' are algorithms or metafeatures"):
        sheet(text)
    assert len(sheet(text, format="wide").rows()) == 2
    assert sheet(text.replace("Rows", "n_rows")).source.format == "metafeatures"


def test_rows_of_one_dataset_with_other_sizes_are_not_averaged(sheet):
    with pytest.raises(InvalidInput, match=r"row 3.*'a' has an earlier row with other 'Rows'"):
        sheet("dataset,Rows,RF,SVM\na,100,0.6,0.5\na,900,0.8,0.7\n")


def test_runtimes_may_stand_beside_the_scores(sheet):
    imported = sheet("dataset,RF,RF time (ms),SVM\na,0.8,1500,0.7\n")
    assert imported.rows("algorithm", "runtime") == [("RF", 1.5), ("SVM", None)]


def test_repeated_rows_match_their_twins_in_order(tmp_path):
    entries = {"results.csv": "dataset,x\na,0.5\na,0.6\n", "runtimes.csv": "dataset,x\na,1\na,2\n"}
    imported = load(save_zip(tmp_path / "a.zip", entries))
    assert imported.rows("score", "runtime") == [(0.5, 1), (0.6, 2)]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("dataset,x\na,1\n", {"score"}),
        ("dataset,x,x time\na,1,2\n", {"score", "runtime"}),
        ("dataset,model,score\na,x,1\n", {"score"}),
        ("dataset,model,score,time,status\na,x,1,,\n", {"score", "runtime", "status"}),
    ],
)
def test_a_file_says_which_fields_it_has(sheet, text, fields):
    assert sheet(text).source.fields == fields
