"""A slip in a sheet stops the import and is named. A manner of writing is no slip."""

import openpyxl
import pandas as pd
import pytest
import xlwt

from algorank.errors import InvalidInput
from algorank.formats import ImportOptions, open_source, read_results
from support.files import load, save

LONG = "dataset,model,accuracy,time,notes\na,x,0.5,1,\n"
WIDE = "dataset,x,y\na,0.5,{}\n"


def both_layouts(cells):
    names = [f"x{n}" for n in range(len(cells))]
    rows = "".join(f"a,{name},{cell}\n" for name, cell in zip(names, cells, strict=True))
    return f"dataset,{','.join(names)}\na,{','.join(cells)}\n", "dataset,model,accuracy\n" + rows


def test_ways_to_write_a_score(sheet):
    cells = [
        "0.81 ± 0.02",
        "0.81+-0.02",
        "81%",
        "81 ± 2%",
        "81.0% (2.1%)",
        "0.81*",
        "**0.81**",
        "0.81†",
        "0.81 (1)",
        '"0.81 [0.79, 0.83]"',
        r"\textbf{0.81} $\pm$ 0.02",
    ]
    for text in both_layouts(cells):
        assert sheet(text).rows("score") == [(0.81,)] * len(cells)


def test_an_empty_score_was_not_run(sheet):
    wide, long = map(sheet, both_layouts(["0.5", "", "n/a", "-", "—", "?", "TBD"]))
    assert wide.rows() == long.rows() == [("a", "x0", 0.5)]
    assert len(long.source.left_out) == 6


@pytest.mark.parametrize(
    "cell", ["0.7o", "O.78", "0..8", "0.83-", "#REF!", "#DIV/0!", "#N/A", "Err:502", "85"]
)
def test_a_slip_is_named_even_if_it_is_all_that_its_column_has(sheet, cell):
    with pytest.raises(InvalidInput, match="row 2, column 'y'"):
        sheet(WIDE.format(cell))
    with pytest.raises(InvalidInput, match="row 2, column 'acc'"):
        sheet(f"dataset,model,acc,time\na,y,{cell},1\n")


def test_one_message_names_the_slips_of_both_kinds(sheet):
    with pytest.raises(InvalidInput, match=r"row 4.*'0.6-'.*row 5.*'o'.*row 3.*'77' is out of"):
        sheet(f"{LONG}a,y,77,1,\na,z,0.6-,1,\na,w,o,1,\n")
    with pytest.raises(InvalidInput, match=r"row 3, .*row 12, .*and 20 more"):
        sheet(LONG + "".join(f"a,y{n},2,1,\n" for n in range(30)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG + "a,y,0,85,1,\n", "row 3: it has 6 cells"),
        (LONG + "a,y,,0.85,1,\n", "row 3: it has 6 cells"),
        (LONG + "a,y,0,85,1\n", "row 3, column 'accuracy': '0,85' seems to be one score"),
        ("dataset,x,y,\na,0.5,0.6,\nb,0,7,0.8\nc,1,1,\n", "row 3: '0.8' is an extra cell"),
        ("dataset,model,accuracy,time\na,y,0,85,\n", "row 2, column 'accuracy': '0,85' seems"),
        ("dataset,x,y\na,0.8,0.7,0.5\n", "row 2: it has 4 cells"),
        ("dataset,RF,SVM\na,0.8,oops\n", "row 2, column 'SVM'"),
        ("dataset,Rows,RF,SVM\na,500,85,90\n", "row 2, column 'RF'.*set percent"),
        ("dataset,Rows,RF\na,5o0,0.8\nb,200,0.7\nc,90,0.7\n", "row 2, column 'Rows'"),
        ("dataset,x,#REF!\na,0.8,0.7\n", "'#REF!' in its header"),
        (LONG + ",,0.7,,\n", "row 3, column 'dataset'"),
        (LONG + "a,y,0.5,#VALUE!,\n", "row 3, column 'time'"),
        (LONG + "a,y,-0.2,1,\n", "row 3, column 'accuracy': '-0.2' is out of range"),
        (LONG + "#REF!,y,0.5,1,\n", "row 3, column 'dataset'"),
        ("dataset,model,accuracy,f1\na,x,0.5,0.4o\n", "row 2, column 'f1'"),
        ("dataset,n_rows,n_classes\na,15o,2\n", "row 2, column 'n_rows'"),
        ("number,value,params_c,state\n0,85,1,COMPLETE\n1,0.5,2,COMPLETE\n", "row 2.*out of range"),
        ("dataset,x,y\na,,-\n", "holds no results"),
        ("dataset,model,accuracy,status\na,x,,running\n", "holds no results.*never ended"),
    ],
)
def test_other_slips(sheet, text, message):
    with pytest.raises(InvalidInput, match=message):
        sheet(text, dataset=None if text.startswith("dataset") else "a")


def test_a_separator_may_end_every_row(sheet):
    assert len(sheet("dataset,model,accuracy\na,x,0.5,\na,y,0.6,\n").rows()) == 2


@pytest.mark.slow
@pytest.mark.parametrize(
    ("row", "message"),
    [
        (["b", 0.5, "#REF!"], "row 5, column 'y': '#REF!'"),
        (["b", 0, 5, 0.6], "row 5: .*extra cell"),
    ],
)
def test_slips_in_a_workbook(tmp_path, row, message):
    book = openpyxl.Workbook()
    for cells in [[], ["dataset", "x", "y"], ["a", 0.5, 0.6], ["c", 0.5, 0.6], row]:
        book.active.append([None, None, *cells])
    book.save(path := tmp_path / "a.xlsx")
    with pytest.raises(InvalidInput, match=message):
        load(path)


@pytest.mark.slow
def test_an_error_cell_in_an_old_workbook(tmp_path):
    book = xlwt.Workbook()
    page = book.add_sheet("scores")
    for row, cells in enumerate([["dataset", "x", "y"], ["a", 0.5, 0.6], ["b", 0.5]], start=1):
        for column, cell in enumerate(cells, start=2):
            page.write(row, column, cell)
    page.row(3).set_cell_error(4, "#REF!")
    book.save(path := tmp_path / "a.xls")
    with pytest.raises(InvalidInput, match="row 4, column 'y': '#REF!'"):
        load(path)


def test_the_range_is_that_of_the_metric():
    frame = pd.DataFrame({"dataset": "a", "model": ["x", "y"], "score": [-3.0, 0.5]})
    assert len(read_results(frame, ImportOptions(metric="r2", direction="maximize"))[0]) == 2
    assert len(read_results(frame, ImportOptions(metric="mine", direction="minimize"))[0]) == 2
    with pytest.raises(InvalidInput, match=r"row 1.*rmse is at least 0"):
        read_results(frame, ImportOptions(metric="rmse", direction="minimize"))


def test_percentages_without_a_sign(sheet, read, tmp_path):
    text = "dataset,x,y\na,85.3,70\n"
    with pytest.raises(InvalidInput, match="set percent"):
        sheet(text)
    assert sheet(text, percent=True).rows("score") == [(0.853,), (0.7,)]
    with pytest.raises(InvalidInput, match=r"row 2, column 'y'.*percent sign already"):
        sheet(text.replace("70", "70%"), percent=True)

    text = "dataset,model,Accuracy (%)\na,x,85.3\na,y,70%\n"
    assert sheet(text).rows("score") == [(0.853,), (0.7,)]
    assert read(text, metric="accuracy %").rows("score")[0] == (85.3,)
    path, options = save(tmp_path / "a.csv", text), ImportOptions(metric="accuracy")
    with open_source(path, options, has_own_scale=lambda: True) as source:
        assert next(source.results())["score"][0] == 85.3


def test_names_that_differ_by_case_or_spacing_are_pointed_out(sheet):
    warnings = sheet("dataset,Random Forest,randomforest\nIris,0.5,0.6\niris,0.5,0.6\n").warnings
    assert "algorithms 'Random Forest', 'randomforest' differ only by case or spacing" in warnings
    assert "datasets 'Iris', 'iris' differ" in warnings
    assert not sheet("dataset,C=1,C=-1\na,0.5,0.6\n").warnings
