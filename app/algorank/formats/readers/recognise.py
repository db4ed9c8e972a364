"""Tells a table's format from its columns and, where two look alike, from its name."""

import re
from collections.abc import Callable

from algorank.errors import InvalidInput
from algorank.formats.layout import RUNTIME_STEMS
from algorank.formats.options import ImportOptions
from algorank.formats.readers import descriptions, wide_layout
from algorank.formats.readers.automl_benchmark import is_automl_benchmark, read_automl_benchmark
from algorank.formats.readers.headers import has_columns, has_role, key, suits, without_prefix
from algorank.formats.readers.long import read_long
from algorank.formats.readers.metrics import looks_like_score
from algorank.formats.readers.mlflow import is_mlflow, read_mlflow
from algorank.formats.readers.openml import is_openml, is_qualities, read_openml, read_qualities
from algorank.formats.readers.optuna import is_optuna, read_optuna
from algorank.formats.readers.origins import origin_columns
from algorank.formats.readers.ray_tune import is_ray_tune, read_ray_tune
from algorank.formats.readers.score_cells import holds_scores
from algorank.formats.readers.sklearn import is_sklearn, read_sklearn
from algorank.formats.readers.vocabulary import describes_data, is_remark
from algorank.formats.readers.wandb import is_wandb, read_wandb
from algorank.formats.readers.wide import read_wide
from algorank.formats.source import Source
from algorank.formats.tables.cells import read_names
from algorank.formats.tables.table import Table

READERS: dict[str, Callable[[Table, Source], None]] = {
    "long": read_long,
    "wide": read_wide,
    "sklearn": read_sklearn,
    "optuna": read_optuna,
    "mlflow": read_mlflow,
    "ray_tune": read_ray_tune,
    "wandb": read_wandb,
    "openml": read_openml,
    "openml_qualities": read_qualities,
    "automl_benchmark": read_automl_benchmark,
    "metafeatures": descriptions.read_metafeatures,
    "datasets": descriptions.read_datasets,
    "algorithms": descriptions.read_algorithms,
    "folds": descriptions.read_folds,
}
_TOOLS = {
    "sklearn": is_sklearn,
    "optuna": is_optuna,
    "mlflow": is_mlflow,
    "ray_tune": is_ray_tune,
    "wandb": is_wandb,
    "openml": is_openml,
    "automl_benchmark": is_automl_benchmark,
    "openml_qualities": is_qualities,
}
_PROBED = 50  # columns; a long table has fewer


def recognise(table: Table, stem: str, options: ImportOptions) -> str:
    """`stem` is the file's or the sheet's name."""
    for name, is_from_tool in _TOOLS.items():
        if is_from_tool(table):
            return name
    has_scores = options.score_column is not None or any(map(looks_like_score, table.named))
    has_dataset = has_role(table, "dataset") or options.dataset or options.dataset_column
    describes = any(has_columns(table, name) for name in ("family", "parameters", "traits"))
    if not has_dataset and not has_scores and (describes or stem == "algorithms"):
        return "algorithms"
    if _has_points(table, options):
        return "long"
    if has_role(table, "algorithm"):
        return "wide" if wide_layout.has_models_down_the_rows(table, options) else "long"
    if has_columns(table, "metafeatures") or has_columns(table, "absent_metafeatures"):
        return "datasets"
    is_of_results = re.search(r"result|score|accurac|benchmark|leaderboard", stem)
    if re.search(r"feature|qualities", stem) and not is_of_results:
        return "metafeatures"
    is_about_data = not (has_scores or is_of_results) and any(map(describes_data, table.named))
    if is_about_data and not wide_layout.has_scores_beside_metafeatures(table, options):
        return "metafeatures"
    described = _origins(table, options)
    others = {key(c) for c in table.named if not (suits(c, "dataset") or c in described)}
    if others and others <= {"fold", "evaluationfold"}:
        return "folds"
    if (
        described
        and not has_scores
        and not any(holds_scores(table, column) for column in table.named if key(column) in others)
    ):
        return "datasets"
    if options.score_column or _is_long(table, options):
        return "long"
    if stem in RUNTIME_STEMS and not re.search(r"(?i)time|sec|par", options.metric or ""):
        raise InvalidInput(
            f"{table.name} seems to hold runtimes. Import it in one folder or zip with the "
            "results or, if these are the scores, set format to wide."
        )
    return "wide"


def _has_points(table: Table, options: ImportOptions) -> bool:
    """Whether it has scores, and columns for the parameters of the import's space."""
    space = set(map(key, options.space)) if isinstance(options.space, dict) else set()
    has_parameters = any(key(without_prefix(column)) in space for column in table.named)
    has_scores = has_columns(table, options.metric or "score") or any(
        map(looks_like_score, table.named)
    )
    return (has_parameters or options.space == "infer") and has_scores


def _is_long(table: Table, options: ImportOptions) -> bool:
    """Whether the scores stand in one column, so that some other must name the algorithm."""
    if has_columns(table, "score") or has_columns(table, options.metric or "score"):
        return True
    numbers = {column for column in table.named[:_PROBED] if holds_scores(table, column)}
    texts = [column for column in table.named[:_PROBED] if column not in numbers]
    scores = [column for column in numbers if looks_like_score(column)]
    is_likely = scores and (len(texts) > 1 or 2 * len(scores) >= len(numbers))
    if is_likely and not wide_layout.has_scores_across(table, options):
        return True
    if options.algorithm_columns:
        return set(map(key, options.algorithm_columns)) <= set(map(key, texts))
    has_reruns = has_role(table, "fold") or has_role(table, "repetition")
    datasets = [column for column in table.named if suits(column, "dataset")] or texts
    repeats = (
        bool(datasets) and read_names(table, table.head[datasets[0]]).dropna().duplicated().any()
    )
    known = [*datasets[:1], *_origins(table, options)]
    labels = [column for column in texts if column not in known and not is_remark(column)]
    return bool(repeats and not has_reruns and labels)


def _origins(table: Table, options: ImportOptions) -> list[str]:
    stated = {key(name) for name in (options.group_column, options.time_column) if name}
    return [*origin_columns(table), *(column for column in table.named if key(column) in stated)]
