"""ASlib: the files that other tools read, and beside them a full copy for algorank itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from algorank.formats import layout
from algorank.formats.writers.arff_files import (
    attribute_names,
    open_arff,
    write_arff,
    write_numbers,
    write_rows,
)
from algorank.formats.writers.content import ScenarioContent
from algorank.formats.writers.folder import write_manifest, write_tables
from algorank.records import STATUSES, Dataset

_RUN = ["dataset", "repetition", "algorithm"]
_FOLDS = 10
_ASLIB_STATUSES = [status for status in STATUSES if status != "pruned"]


@dataclass
class _Seen:
    """What the description has to say of the runs."""

    datasets: dict[str, None] = field(default_factory=dict)
    algorithms: dict[str, None] = field(default_factory=dict)
    scores_are_runtimes: bool = True
    largest: float = 0.0

    def note(self, runs: pd.DataFrame) -> None:
        self.datasets |= dict.fromkeys(runs["dataset"].unique())
        self.algorithms |= dict.fromkeys(runs["algorithm"].unique())
        solved = runs[runs["status"] == "ok"]
        self.scores_are_runtimes &= bool((solved["score"] == solved["runtime"]).all())
        self.largest = float(
            np.nanmax([self.largest, solved["score"].max(), runs["runtime"].max()])
        )


def write_aslib(content: ScenarioContent, folder: Path) -> None:
    copy = folder / layout.ASLIB_COPY
    copy.mkdir(exist_ok=True)
    measure = attribute_names(
        [content.metric], ["instance_id", "repetition", "algorithm", "runstatus"]
    )[0]
    seen = _Seen()
    passed_on = _write_runs(folder / layout.ASLIB_RUNS, content, measure, seen)
    write_tables(replace(content, results=passed_on), "parquet", copy)

    described = {dataset.name: dataset for dataset in content.datasets}
    datasets = [described.get(name) or Dataset(name) for name in seen.datasets]
    features = write_numbers(
        folder / layout.ASLIB_FEATURES, "instance_id", {d.name: d.metafeatures for d in datasets}
    )
    statuses = [(dataset.name, 1, "ok") for dataset in datasets]
    steps = {"all": _ASLIB_STATUSES}
    write_arff(folder / layout.ASLIB_FEATURE_STATUS, "instance_id", steps, statuses)
    write_arff(folder / layout.ASLIB_FOLDS, "instance_id", {"fold": "NUMERIC"}, _folds(datasets))
    traits = {
        algorithm.name: {k: v for k, v in algorithm.traits.items() if isinstance(v, int | float)}
        for algorithm in content.algorithms
        if algorithm.name in seen.algorithms
    }
    trait_names = []
    if any(traits.values()):
        trait_names = write_numbers(folder / layout.ASLIB_TRAITS, "algorithm", traits)
    description = _description(content, measure, seen, features, trait_names)
    (folder / layout.ASLIB_DESCRIPTION).write_text(yaml.safe_dump(description), "ascii")

    written = [name for name in layout.ASLIB_FILES if (folder / name).exists()]
    checksums = {name: layout.checksum(folder / name) for name in written}
    write_manifest(content, copy, aslib_checksums=checksums)


def _write_runs(
    path: Path, content: ScenarioContent, measure: str, seen: _Seen
) -> Iterator[pd.DataFrame]:
    """Write the whole tests while passing all results on."""
    measures = {measure: "score"} | ({} if measure.lower() == "runtime" else {"runtime": "runtime"})
    kinds = {"algorithm": "STRING", **dict.fromkeys(measures, "NUMERIC")}
    with open_arff(path, "instance_id", {**kinds, "runstatus": _ASLIB_STATUSES}) as file:
        for results in _by_whole_datasets(content.results):
            is_absent = results["score"].isna() & (results["status"] == "ok")
            runs = _whole_tests(results[results["sample_size"].isna() & ~is_absent])
            runs = runs[runs["status"] != "pruned"]  # ASlib would take either for a failure
            seen.note(runs)
            write_rows(file, runs[[*_RUN, *measures.values(), "status"]].itertuples(index=False))
            yield results


def _by_whole_datasets(chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """A test's folds may lie in two chunks, so each chunk's last dataset waits for the next."""
    waiting: list[pd.DataFrame] = []
    for chunk in filter(len, chunks):
        plain = chunk.astype(dict.fromkeys(["dataset", "algorithm", "status"], "str"))
        results = pd.concat([*waiting, plain], ignore_index=True)
        is_last = results["dataset"] == results["dataset"].iloc[-1]
        waiting = [results[is_last]]
        yield results[~is_last]
    yield from waiting


def _whole_tests(results: pd.DataFrame) -> pd.DataFrame:
    """Folds are averaged and their runtimes summed. If one of them failed, so did the test."""
    is_fold = results["fold"].notna()
    folds = results[is_fold].assign(status=lambda rows: rows["status"].mask(rows["status"] == "ok"))
    by_run = folds.groupby(_RUN, sort=False)
    merged = by_run.agg(
        score=("score", "mean"), runtime=("runtime", "mean"), status=("status", "first")
    )
    merged = merged.assign(
        score=merged["score"].where(merged["status"].isna()),  # not that of the surviving folds
        runtime=merged["runtime"] * by_run.size(),
    ).fillna({"status": "ok"})
    return pd.concat([results[~is_fold], merged.reset_index()]).drop_duplicates(_RUN)


def _folds(datasets: Sequence[Dataset]) -> Iterator[tuple[str, int, int]]:
    """ASlib needs a fold for every dataset. Those without one are dealt out, a group at a time."""
    fold_of_group = {
        d.group: d.evaluation_fold for d in datasets if d.group and d.evaluation_fold is not None
    }
    folds = sorted({d.evaluation_fold for d in datasets if d.evaluation_fold is not None})
    folds = folds or list(range(1, _FOLDS + 1))
    dealt = 0
    for dataset in datasets:
        fold = dataset.evaluation_fold
        if fold is None:
            fold = fold_of_group.get(dataset.group or "")
        if fold is None:
            fold, dealt = folds[dealt % len(folds)], dealt + 1
            if dataset.group:
                fold_of_group[dataset.group] = fold
        yield dataset.name, 1, fold


def _description(
    content: ScenarioContent, measure: str, seen: _Seen, features: list[str], traits: list[str]
) -> dict[str, object]:
    penalty = content.failure_score or 0
    is_runtime = seen.scores_are_runtimes and content.direction == "minimize" and penalty > 0
    # Readers take any value above the cutoff for a timeout, even where it is no runtime.
    cutoff = penalty / layout.PAR_FACTOR if is_runtime else seen.largest
    description = {
        "scenario_id": content.name,
        "performance_measures": [measure],
        "maximize": [content.direction == "maximize"],
        "performance_type": ["runtime" if is_runtime else "solution_quality"],
        "algorithm_cutoff_time": cutoff,
        "algorithm_cutoff_memory": "?",
        "features_cutoff_time": "?",
        "features_cutoff_memory": "?",
        "metainfo_algorithms": {
            name: {"configuration": "", "deterministic": False} for name in seen.algorithms
        },
        "number_of_feature_steps": 1,
        "feature_steps": {"all": {"provides": features}},
        "default_steps": ["all"],
        "features_deterministic": list(features),
        "features_stochastic": None,
    }
    if traits:
        description["algorithm_feature_steps"] = {"all": {"provides": traits}}
    return description
