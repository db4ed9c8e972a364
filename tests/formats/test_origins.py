"""The groups and times of datasets, as people write them."""

import pandas as pd
import pytest

from algorank import InvalidInput
from algorank.core.times import time_text
from algorank.formats import ImportOptions, open_source, read_results
from support.service import ACCURACY

LONG = "dataset,{},algorithm,score\nd1,acme,{},a,0.5\nd1,acme,,b,0.6\nd2,acme,{},a,0.7\n"
BY_MONTH = {"acme 2025-01-01": ("acme", "2025-01-01"), "acme 2025-02-01": ("acme", "2025-02-01")}


def origins(datasets):
    return {each.name: (each.group, each.time and time_text(each.time)) for each in datasets}


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (path := tmp_path / "table.csv").write_text(text)
        with open_source(path, ImportOptions(**ACCURACY, **options)) as source:
            list(source.results())
            return origins(source.datasets)

    return read_text


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [
        ("group,time", "2025-01-01", "2025-04-01T00:00:00Z"),
        ("Customer,Month", "Jan-25", "April 2025"),
        ("client_id,period", "202501", "202504"),
        ("group,Quarter", "Q1 2025", "2025-Q2"),
        ("GROUP,date", "01.01.2025", "1.4.2025"),
        ("group,time", "20250101", "20250401"),
        ("group,month", "45658", "45748"),
        ("group,time", "01/2025", "2025/4"),
        ("group,timestamp", "1735689600000", "1743465600000"),
    ],
)
def test_any_plain_spelling_gives_the_same_times(read, header, first, second):
    expected = {"d1": ("acme", "2025-01-01"), "d2": ("acme", "2025-04-01")}
    assert read(LONG.format(header, first, second)) == expected


def test_the_order_of_day_and_month_is_shown_by_the_dates_or_asked_for(read):
    def first_time(second, **options):
        return read(LONG.format("group,time", "03/04/2025", second), **options)["d1"][1]

    assert (first_time("13/05/2025"), first_time("05/13/2025")) == ("2025-04-03", "2025-03-04")
    with pytest.raises(InvalidInput, match=r"'03/04/2025'.* Set date_order"):
        first_time("03/05/2025")
    assert first_time("03/05/2025", date_order="month-first") == "2025-03-04"


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("customer,month,model,score\nacme,2025-01,a,0.5\nacme,2025-02,a,0.6\n", {}),
        ("Customer,Date,svm,knn\nacme,2025-01-01,0.5,0.6\nacme,2025-02-01,0.7,0.6\n", {}),
        ("customer,month,n_rows\nacme,2025-01,100\nacme,2025-02,120\n", {}),
        (
            "dataset,when,model,score\nacme,45658,a,0.5\nacme,45689,a,0.6\n",
            {"group_column": "dataset", "time_column": "when"},
        ),
        ("month,model,score\n2025-01,a,0.5\n2025-02,a,0.6\n", {"group": "acme"}),
    ],
)
def test_a_group_and_a_time_name_a_dataset_that_has_no_name(read, text, options):
    assert read(text, **options) == BY_MONTH


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("dataset,group,time,Remarks\nd,acme,2025-03,checked\n", {}),
        ("dataset,group,time,svm,knn\nd,acme,2025-03,0.5,0.6\n", {}),
        ("dataset,algorithm,score\nd,a,0.5\n", {"group": "acme", "time": "2025-03"}),
        (
            "run_id,status,params.C,metrics.accuracy,tags.dataset,tags.who,tags.of\n"
            "r1,FINISHED,1,0.5,d,acme,2025-03\n",
            {"group_column": "tags.who", "time_column": "tags.of"},
        ),
    ],
)
def test_every_kind_of_table_can_say_them(read, text, options):
    assert read(text, **options) == {"d": ("acme", "2025-03-01")}


def test_runtimes_scores_days_of_runs_and_groups_of_algorithms_are_none_of_these(read):
    header = "dataset,group,time,date,algorithm,score\n"
    assert not read(header + "d,trees,2025,03/04/2025,a,0.5\nd,linear,1999.5,03/04/2025,b,0.6\n")
    assert not read("dataset,client,server\nd,0.5,0.6\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.format("group,time", "2025-01-01", "2025-02-30"), "row 4, .* is no date"),
        (
            "dataset,month,model,score\nacme,2025-01,a,0.5\nacme,2025-02,a,0.6\n",
            "row 3, .* another time .* set group_column",
        ),
        ("customer,month,model,score\nacme,2025-01,a,0.5\nacme,,a,0.6\n", "row 3, .* missing"),
    ],
)
def test_a_time_that_cannot_be_right_is_named(read, text, message):
    with pytest.raises(InvalidInput, match=message):
        read(text)


def test_a_frame_may_hold_timestamps():
    months = pd.to_datetime(["2025-01-01", "2025-02-01"])
    frame = pd.DataFrame({"group": "acme", "time": months, "algorithm": "a", "score": [0.5, 0.6]})
    assert origins(read_results(frame, ImportOptions(**ACCURACY))[0].datasets) == BY_MONTH
