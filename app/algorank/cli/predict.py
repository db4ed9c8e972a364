"""`algorank predict`: applies a saved model to a data file."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from algorank.cli.common import console, messages, warn
from algorank.cli.data_file import FileArgument, check_output, with_reading_flags, working
from algorank.errors import InvalidInput
from algorank.formats.options import DataFileOptions

if TYPE_CHECKING:
    import pandas as pd
    from sklearn.pipeline import Pipeline


@with_reading_flags
def predict(
    model: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A model that `search` saved.")
    ],
    file: FileArgument,
    out: Annotated[
        Path | None,
        typer.Option(
            dir_okay=False,
            help="Where to write: .csv, .tsv, .xlsx or .parquet.",
            show_default="CSV on standard output",
        ),
    ] = None,
    proba: Annotated[
        bool, typer.Option("--proba", help="Give each class's probability instead of a label.")
    ] = False,
    *,
    reading: DataFileOptions,
) -> None:
    """Apply a saved model to a file. The result has one row for each of its rows, in order.

    A model file runs code when it is loaded, so use only those that you trust.
    """
    if out:
        check_output(out, model, file)
    from algorank.formats import read_data_file
    from algorank.formats.predictions import as_csv, write_predictions
    from algorank.tabular.notation import Notation

    with _shown_warnings():
        with working(f"Predicting {file.name}"):
            pipeline = _load(model)
            if proba and not hasattr(pipeline, "predict_proba"):
                raise InvalidInput(f"{model.name} gives no probabilities. Leave out --proba.")
            table = read_data_file(file, options=reading, every_row=True)
            predictions = _apply(pipeline, table, proba)
        warn(list(Notation.of(table).remarks))
        if out:
            write_predictions(predictions, out.resolve())
            messages.print(f"Wrote {len(predictions):,} rows to {out}.")
        elif sys.stdout.isatty():
            console.print(as_csv(predictions), end="", soft_wrap=True)
        else:
            typer.echo(as_csv(predictions).encode(), nl=False)


@contextmanager
def _shown_warnings() -> Iterator[None]:
    """Python's warnings, shown as the command's own."""
    with warnings.catch_warnings(record=True) as caught:
        try:
            yield
        finally:
            warn(list(dict.fromkeys(str(each.message) for each in caught)))


def _load(path: Path) -> "Pipeline":
    import joblib
    from sklearn.pipeline import Pipeline

    refusal = f"{path.name} is not a model that `algorank search` saved"
    try:
        loaded = joblib.load(path)
    except Exception as error:  # a file that is no pickle can raise anything
        if isinstance(error, ModuleNotFoundError) and str(error.name).isidentifier():
            raise InvalidInput(f"{path.name} needs the package {error.name}. Install it.") from None
        raise InvalidInput(
            f"{refusal}, or is damaged, or needs other versions of the libraries "
            f"({type(error).__name__}). Give the model first, and then the data file."
        ) from None
    pipeline = getattr(
        loaded, "model_", getattr(loaded, "best_estimator_", loaded)
    )  # an estimator's
    if not (isinstance(pipeline, Pipeline) and pipeline.steps[0][0] == "read"):
        raise InvalidInput(f"{refusal}: it holds a {type(loaded).__name__}.")
    return pipeline


def _apply(pipeline: "Pipeline", table: "pd.DataFrame", proba: bool) -> "pd.DataFrame":
    import pandas as pd

    if proba:
        return pd.DataFrame(pipeline.predict_proba(table), columns=map(str, pipeline.classes_))
    target = getattr(pipeline[0], "target_", None)  # release 0.1.0 did not save its name
    return pd.DataFrame({target.name if target else "prediction": pipeline.predict(table)})
