"""However a table is saved, it gives the same results, or a message that names the cause."""

import bz2
import gzip
import io
import json

import numpy as np
import openpyxl
import pandas as pd
import pytest

from algorank.errors import InvalidInput
from algorank.formats.tables import delimited
from algorank.tabular.numbers import parse_number
from support.files import load, save, save_zip

CLEAN = """dataset,algorithm,score,runtime
00003,NA,0.853,1234.5
00003,Naïve Bayes,0.7,2
café,NA,-0.25,
"""
EXPECTED = [
    ("00003", "NA", 0.853, 1234.5),
    ("00003", "Naïve Bayes", 0.7, 2.0),
    ("café", "NA", -0.25, None),
]
COLUMNS = ["dataset", "algorithm", "score", "runtime"]
FRAME = pd.DataFrame(EXPECTED, columns=COLUMNS)
HEADER, *ROWS = CLEAN.splitlines()
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

TEXTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands spaces": GERMAN.replace("1234,5", "1\xa0234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "quoted decimal commas": "\n".join(
        ",".join(f'"{cell}"' for cell in line.split(";")) for line in GERMAN.splitlines()
    ),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": GERMAN.encode("cp1252"),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n") + ",,,\n  \n",
    "title": "Results of March\n\n" + CLEAN,
    "padded title": "Results, final;;;\n;;;\n" + GERMAN,
    "details above": "Exported:,2024-01-31\nBy,me\n" + CLEAN,
    "sep line": "sep=;\n" + GERMAN,
    "headings above": "what,what,how,how\n" + CLEAN,
    "units below": "\n".join([HEADER, ",,(share),(s)", *ROWS]),
    "total below": CLEAN + "Total,,1.303,1236.5\n",
    "index": FRAME.to_csv(),
    "index last": FRAME.assign(**{"": range(3)}).to_csv(index=False),
    "index saved twice": FRAME.reset_index(names="Unnamed: 0").to_csv(),
    "R row names": "\n".join(
        [HEADER, *(f'"{n}",{row}' for n, row in enumerate(ROWS[:2], 1)), '"3",café,NA,-0.25,NA']
    ),
    "header case": CLEAN.replace(HEADER, " Data Set ,ALGORITHM,Score,Run time (s)"),
    "synonyms": CLEAN.replace(HEADER, "task,model,accuracy,seconds"),
    "column order": FRAME[COLUMNS[::-1]].to_csv(index=False),
    "percent": CLEAN.replace("0.853", "85.3%").replace("0.7", "70 %"),
    "NA": CLEAN.replace("-0.25,", "-0.25,NA"),
    "question mark": CLEAN.replace("-0.25,", "-0.25,?"),
    "short row": CLEAN.replace("-0.25,", "-0.25"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "padding": CLEAN.replace(",", " , "),
    "space before quotes": CLEAN.replace(",Naïve Bayes", ', "Naïve Bayes"'),
    "separate accents": CLEAN.replace("é", "e\u0301"),
    "NUL padding": CLEAN.replace("café", "café\0"),
    "typographic minus": CLEAN.replace("-", "−"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("way", TEXTS)
def test_text_files(read, way):
    assert read(TEXTS[way]).rows(*COLUMNS) == EXPECTED


ARFF = """% results
@RELATION\t'my results'
@attribute\tdataset string
@attribute algorithm {NA, 'Naïve Bayes'}
@attribute score real [0,1]
@attribute runtime numeric
@data
00003,NA,0.853,1234.5
00003,'Naïve Bayes',0.7,2
café,NA,-0.25,?
"""
WRITERS = {
    "a.parquet": FRAME.to_parquet,
    "index.parquet": FRAME.set_index(["dataset", "algorithm"]).to_parquet,
    "categories.parquet": FRAME.astype({"dataset": "category"}).set_axis([5, 9, 2]).to_parquet,
    "a.xlsx": FRAME.to_excel,
    "offset.XLSX": lambda path: FRAME.to_excel(path, startrow=3, startcol=2, engine="openpyxl"),
    "columns.json": FRAME.to_json,
    **{
        f"{orient}.json": lambda path, orient=orient: FRAME.to_json(path, orient=orient)
        for orient in ("records", "split", "index", "table")
    },
    "lists.json": lambda path: save(path, json.dumps(FRAME.to_dict("list"))),
    "body.json": lambda path: save(path, json.dumps({"results": FRAME.to_dict("records")})),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.jsonl.gz": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "a.arff": lambda path: save(path, ARFF),
    "arff without a suffix": lambda path: save(path, ARFF),
    "json without a suffix": FRAME.to_json,
    "parquet without a suffix": FRAME.to_parquet,
    "lines.json": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "rows.json": lambda path: save(path, json.dumps([COLUMNS, *EXPECTED])),
    "integer.arff": lambda path: save(path, ARFF.replace("real [0,1]", "integer")),
    "text.xls": lambda path: FRAME.to_csv(path, sep="\t", encoding="utf-16"),
    "unpacked.csv.gz": lambda path: save(path, CLEAN),
    "a.zip": lambda path: save_zip(path, {"out/a.csv": CLEAN, "__MACOSX/out/._a.csv": "\0"}),
    "nested.zip": lambda path: save_zip(path, {"a.csv.gz": gzip.compress(CLEAN.encode())}),
}


@pytest.mark.parametrize("name", WRITERS)
def test_other_files(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert load(tmp_path / name).rows(*COLUMNS) == EXPECTED


def test_a_workbook_keeps_its_numbers_beside_text_with_decimal_commas(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes only"])
    sheet = book.create_sheet("March")
    for row in [["Title"], [], COLUMNS[:3], [3, "a", "0,5"], [3, "b", 1.234], [3, "c", "bad"]]:
        sheet.append(row)
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(InvalidInput, match="sheet 'March', row 6, column 'score': 'bad'"):
        load(path)
    sheet.delete_rows(6)
    book.save(path)
    assert load(path).rows() == [("3", "a", 0.5), ("3", "b", 1.234)]


def test_rows_of_a_sheet_are_numbered_from_its_top(tmp_path):
    FRAME.assign(score=[1, 2, None]).to_excel(path := tmp_path / "a.xlsx", startrow=3, startcol=2)
    assert "row 7, column 'score'" in load(path).warnings


def test_two_sheets_need_the_option(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        FRAME.to_excel(book, sheet_name="March")
        FRAME[:1].to_excel(book, sheet_name="April")
    with pytest.raises(InvalidInput, match=r"'March', 'April'.*set sheet"):
        load(path)
    assert load(path, sheet="April").rows(*COLUMNS) == EXPECTED[:1]


def test_a_comma_that_could_be_either_mark_needs_the_option(read):
    text = "dataset;algorithm;score\na;x;1,234\n"
    with pytest.raises(InvalidInput, match=r"row 2, column 'score'.*'1,234'.*Set decimal"):
        read(text)
    assert read(text, decimal=",").rows("score") == [(1.234,)]
    assert read(text, decimal=".").rows("score") == [(1234,)]
    assert read(text + "a;y;0,5\n").rows("score") == [(1.234,), (0.5,)]


def test_options_settle_the_encoding_and_the_header(read):
    text = "a,b,c\ndataset,algorithm,score\n{},x,1\n".format("жюль").encode("cp1251")
    assert read(text, encoding="cp1251", header_row=2).rows() == [("жюль", "x", 1)]
    with pytest.raises(InvalidInput, match="no encoding 'klingon'"):
        read(text, encoding="klingon")
    with pytest.raises(InvalidInput, match=r"not utf-8 text.*set encoding"):
        read(text, encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "", "is empty"),
        ("a.csv", HEADER, "no rows"),
        ("a.csv", CLEAN + "\na,svm, rbf,1,2\n", "row 6: it has 5 cells"),
        ("a.csv", CLEAN + 'a,"svm,1,2\nb,c,1,2\n', "row 5: a quote is never closed"),
        ("a.csv", "Title\n\n" + CLEAN + "a,b,about 1,2\n", "row 7, column 'score': 'about 1'"),
        ("a.csv", CLEAN + ",b,1,2\n", "row 5, column 'dataset': the dataset is missing"),
        ("a.csv", CLEAN + "a\0b,b,1,2\n", "row 5, column 'dataset'.*NUL"),
        ("a.csv", CLEAN + "a" * 2001 + ",b,1,2\n", "row 5, column 'dataset'.*2,000"),
        ("a.csv", CLEAN.replace("runtime", "score"), "two columns 'score'"),
        ("a.csv", gzip.compress(CLEAN.encode())[:-9], "damaged or cut short"),
        ("a.parquet", FRAME.to_parquet()[:-9], "not sound Parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and no more", "cannot be opened"),
        ("a.json", '[{"dataset": "a",}]', "not valid JSON.*column 18"),
        ("a.json", "3", "holds no table"),
        ("a.json", '{"error": {"code": "364", "message": "timed out"}}', "holds no table"),
        (
            "a.json",
            '[{"dataset": "\\ud800", "algorithm": "a", "score": 1}]',
            "hex escape",
        ),
        ("a.json", "[" * 100_000, "nested deeper"),
        ("a.jsonl", '{"a": 1}\n{"a": 2}\n[3]\n', "row 3: each line must be an object"),
        ("a.arff", ARFF + "a,NA,high,1\n", "row 11: it is not valid ARFF"),
        ("a.arff", ARFF.replace("{NA,", "{" + "NA," * 99 + "N A,"), "row 4: it is not valid"),
        ("a.csv.bz2", bz2.compress(CLEAN.encode()), "Use one zip or gzip"),
        ("a.json", '{"a": [{"x": 1}], "b": [{"x": 2}]}', "holds the tables 'a', 'b'"),
        ("a.json", '[["a", "b"], [1]]', "row 1: it needs 2 values"),
        ("a.json", "[" * 33 + "]" * 33, "nested deeper"),
        ("a.bin", np.random.default_rng(0).bytes(5000), r"a\.bin"),
    ],
)
def test_faults_are_named(read, name, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content, name)


@pytest.mark.parametrize("ragged", [False, True])
def test_blocks_may_end_inside_a_quoted_cell(read, monkeypatch, ragged):
    monkeypatch.setattr(delimited, "_BLOCK_CHARS", 150)
    names = [f'line {n}\r\n"and"\n\nmore' for n in range(30)]
    frame = pd.DataFrame({"dataset": "a", "algorithm": names, "score": 1, "runtime": None})
    text = io.StringIO(newline="")
    frame.to_csv(text, index=False)
    content = text.getvalue().replace(",\n", "\n") if ragged else text.getvalue()
    imported = read(content + "a,last,NaN,\n")
    assert list(imported.results["algorithm"]) == [*names, "last"]
    assert "row 32," in imported.warnings


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1e-3", 0.001),
        ("1,5E3", 1500),
        ("(0.5)", -0.5),
        ("'-0.5", -0.5),
        ("0.85 ± 0.02", 0.85),
        ("1'234.5", 1234.5),
        ("\uff11\uff12", 12),
        ("-Infinity", -np.inf),
        ("1,2,3", None),
        ("2021-03-04", None),
        ("1_000", None),
    ],
)
def test_spellings_of_numbers(text, number):
    assert parse_number(text, None) == number
