"""Random tables, written in several spellings, give the same values and predictions."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from algorank.formats import read_data_file
from support.tables import german, learn, saved_model, with_pandas, write

ROWS = 40
# By column: the ways to write a value where the decimal mark is a point, and where it is a comma.
SPELLINGS = {
    "share": (
        [str, "{:.1%}".format],
        [lambda x: german(x, 3), lambda x: german(100 * x, 1) + " %"],
    ),
    "price": (
        [str, "${:,.2f}".format, "{:,.2f}".format],
        [lambda x: german(x, 2), lambda x: "$ " + german(x, 2).replace(".", " ")],
    ),
    "count": ([str, "{:,}".format, "{:.1f}".format], [str, german]),
    "day": (
        [str, "{:%m/%d/%Y}".format, "{:%d-%b-%y}".format, "{:%Y%m%d}".format],
        ["{:%d.%m.%Y}".format, "{:%d/%m/%y %H:%M}".format],
    ),
    "branch": ([str, " {}".format],) * 2,
    "surface": ([str, " {} ".format],) * 2,
    "member": ([str, lambda x: str(x).upper(), lambda x: str(x).lower()],) * 2,
    "y": ([str, " {}".format],) * 2,
}


def random_table(rng):
    table = {
        "share": rng.integers(1, 1000, ROWS) / 1000,
        "price": rng.integers(-50_000, 900_000, ROWS) / 100,
        "count": rng.integers(300, 60_000, ROWS),
        "day": [date(2020, 1, 1) + timedelta(int(n)) for n in rng.integers(900, size=ROWS)],
        "branch": rng.choice(["004", "017", "120"], ROWS),
        "surface": rng.choice(["None", "Gravel", "Paved"], ROWS),
        "member": rng.choice([True, False], ROWS),
        "y": rng.choice(["01", "02", "10"], ROWS),
    }
    table = {name: list(np.asarray(values).tolist()) for name, values in table.items()}
    for name in ("share", "price", "count", "day", "branch", "member"):
        table[name][rng.integers(ROWS)] = None
    return table


def spell(table, rng, path):
    """Returns the file's separator."""
    commas, gap = rng.integers(2), rng.choice(["", "NA", "?", "N/A", "null"])
    sep = ";" if commas else rng.choice([",", "\t"])
    columns = {}
    for name, values in table.items():
        writer = rng.choice(SPELLINGS[name][commas])
        columns[name] = [gap if value is None else writer(value) for value in values]
    write(path.parent, columns, str(sep), path.name)
    return str(sep)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_every_spelling_gives_the_same_predictions(tmp_path, seed):
    rng = np.random.default_rng(seed)
    table, paths = random_table(rng), [tmp_path / "a.csv", tmp_path / "b.csv"]
    sep, _ = (spell(table, rng, path) for path in paths)
    pd.DataFrame(table, dtype=object).to_excel(tmp_path / "c.xlsx", index=False)
    problem = learn(paths[0])
    model = saved_model(problem)
    assert problem.X["price"].dropna().tolist() == [x for x in table["price"] if x is not None]

    rows = with_pandas(paths[0], sep=sep)
    readings = [
        *map(read_data_file, [*paths, tmp_path / "c.xlsx"]),
        pd.read_excel(tmp_path / "c.xlsx", engine="openpyxl"),
        rows,
        rows.sample(frac=1, axis="columns", random_state=seed).assign(extra=1),
    ]
    for reading in readings:
        pd.testing.assert_frame_equal(model["read"].transform(reading), problem.X)
    pd.testing.assert_frame_equal(learn(paths[1]).X, problem.X)
    assert model.predict(rows).tolist() == table["y"]
    assert model.score(rows, rows["y"]) == 1
    for size in (1, 1, 3):
        chosen = rng.choice(ROWS, size)
        predicted = model.predict(with_pandas(paths[0], chosen, sep))
        assert predicted.tolist() == [table["y"][row] for row in chosen]
