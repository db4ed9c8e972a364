import gzip
import json
import struct
import tempfile
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats import ReadLimits, read_data_file
from algorank.formats.tables import excel, text
from support.files import load, save, save_zip

TABLE = "dataset,algorithm,score\n" + "a,x,1\n" * 2000
SMALL = ReadLimits(max_unpacked_bytes=10_000, max_archive_entries=20)


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    """Whatever happens, nothing that was unpacked is left behind."""
    (folder := tmp_path / "scratch" / "inner").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    yield
    assert list(folder.parent.rglob("*")) == [folder]


def workbook(path, cells):
    book = openpyxl.Workbook()
    for place, value in cells.items():
        book.active[place] = value
    book.save(path)
    return path


PACKERS = {
    "a.zip": lambda path: save_zip(path, {"a.csv": TABLE}),
    "a.csv.gz": lambda path: save(path, gzip.compress(TABLE.encode())),
    "nested.zip": lambda path: save_zip(path, {"a.csv.gz": gzip.compress(TABLE.encode())}),
    "a.xlsx": lambda path: workbook(path, {"A1": "x" * 20_000}),
    "a.parquet": lambda path: pq.write_table(
        pa.table({"dataset": ["a" * 100] * 200, "algorithm": ["x"] * 200, "score": [1] * 200}), path
    ),
}


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("reader", [load, read_data_file])
def test_the_unpacked_size_is_limited(tmp_path, name, reader):
    PACKERS[name](tmp_path / name)
    with pytest.raises(LimitExceeded, match="10,000 bytes"):
        reader(tmp_path / name, SMALL)


def test_a_false_size_in_the_directory_does_not_help(tmp_path):
    packed = save_zip(tmp_path / "a.zip", {"a.csv": TABLE}).read_bytes()
    lying = packed.replace(struct.pack("<I", len(TABLE)), struct.pack("<I", 30))
    with pytest.raises(InvalidInput, match="damaged"):
        load(save(tmp_path / "a.zip", lying), SMALL)


def test_what_packs_too_well_is_refused_long_before_the_limit(tmp_path):
    path = save(tmp_path / "a.csv.gz", gzip.compress(bytes(2**22)) * 2000)
    with pytest.raises(LimitExceeded, match="200 times its size"):
        load(path, ReadLimits(max_unpacked_bytes=2**27))


@pytest.mark.parametrize(("count", "length"), [(21, 1), (40, 60_000)])
def test_the_entries_are_limited(tmp_path, count, length):
    path = save_zip(tmp_path / "a.zip", {f"{n}{'x' * length}": "" for n in range(count)})
    with pytest.raises(LimitExceeded, match="more than 20 entries"):
        load(path, SMALL)


@pytest.mark.parametrize("entry", ["../a.csv", "../../a.csv", "..\\a.csv", "{}/a.csv"])
def test_no_entry_is_written_where_its_name_says(tmp_path, entry):
    path = save_zip(tmp_path / "a.zip", {entry.format(tmp_path): TABLE})
    assert len(load(path).results) == 2000
    assert not list(tmp_path.rglob("*.csv"))


@pytest.mark.parametrize("far", ["XFD400", "XFD6000", "XFD1048576"])
def test_a_far_cell_does_not_fill_the_memory(tmp_path, far):
    with pytest.raises(LimitExceeded, match="stray cells"):
        load(workbook(tmp_path / "a.xlsx", {"A1": 1, far: 1}))


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "size"), [("_MAX_BYTES", 2**20), ("_MAX_MEMORY_BYTES", 2**27)])
def test_one_long_text_in_every_cell_does_not_fill_the_memory(tmp_path, monkeypatch, limit, size):
    monkeypatch.setattr(excel, limit, size)
    with zipfile.ZipFile(workbook(tmp_path / "a.xlsx", {"A1": "x"})) as plain:
        entries = {name: plain.read(name) for name in plain.namelist()}
    cells = '<row><c t="s"><v>0</v></c></row>' * 3000
    entries["xl/sharedStrings.xml"] = f"<sst><si><t>{'x' * 30_000}</t></si></sst>"
    entries["xl/worksheets/sheet1.xml"] = f"<worksheet><sheetData>{cells}</sheetData></worksheet>"
    path = save_zip(tmp_path / "a.xlsx", entries)
    assert path.stat().st_size < 100_000
    with pytest.raises(LimitExceeded, match="save it as CSV"):
        load(path)


def test_records_with_ever_new_keys_do_not_fill_the_memory(tmp_path):
    with pytest.raises(LimitExceeded, match="5,000,000 cells"):
        load(save(tmp_path / "a.json", json.dumps([{n: 1} for n in range(3000)])))


def test_short_rows_do_not_fill_the_memory(tmp_path):
    header = ",".join(f"c{n}" for n in range(100))
    with pytest.raises(LimitExceeded, match="1,250 cells"):
        read_data_file(save(tmp_path / "a.csv", header + "\n1" * 100), SMALL)


def test_an_endless_line_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_CHARS", 1000)
    with pytest.raises(LimitExceeded, match="a line of over 1,000"):
        load(save(tmp_path / "a.jsonl", '{"a": 1}\n{"a": "' + "x" * 2000))


def test_other_packings_are_named(tmp_path):
    with pytest.raises(InvalidInput, match="unusual compression"):
        load(save_zip(tmp_path / "a.zip", {"a.csv": TABLE}, zipfile.ZIP_BZIP2))
    inner = save_zip(tmp_path / "inner.zip", {"a.csv": TABLE}).read_bytes()
    with pytest.raises(InvalidInput, match="Use one zip or gzip"):
        load(save_zip(tmp_path / "a.zip", {"inner.zip": inner}))
