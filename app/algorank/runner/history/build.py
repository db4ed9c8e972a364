"""Runs every algorithm on every data file, skipping the tests that the journal has."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from algorank.errors import InvalidInput
from algorank.records import Algorithm, Dataset
from algorank.runner.ensembles.portfolio import PastDataset, choose_portfolio, with_places
from algorank.runner.history.describing import DescribedFile, describe
from algorank.runner.history.journal import (
    Journal,
    Key,
    algorithm_key,
    dataset_key,
)
from algorank.runner.history.protocol import DataFile, Protocol
from algorank.runner.loop import Evaluator, FixedTrials, run_trials
from algorank.runner.trials import Measurement, Trial
from algorank.runner.validation import Validation

_FEWEST_DATASETS_FOR_PORTFOLIO = 10


@dataclass(frozen=True, eq=False)
class Test:
    __test__ = False  # for pytest, which goes by the name

    file: DataFile
    algorithm: Algorithm
    sample_size: int | None


class HistoryBuild:
    """`add` each file, `run` the tests that are missing, then read the `measurements`."""

    def __init__(self, algorithms: Sequence[Algorithm], protocol: Protocol, journal: Path) -> None:
        self.algorithms = algorithms
        self.protocol = protocol
        self.datasets: list[Dataset] = []
        self.tests: list[Test] = []
        self._journal = Journal(journal)
        self._described: dict[DataFile, DescribedFile] = {}
        self._algorithm_keys: dict[str, str] = {}
        self._measured: dict[Test, Measurement] = {}

    def add(self, file: DataFile) -> None:
        self.include(describe(file, self.protocol, () if self.datasets else self.algorithms))

    def include(self, described: DescribedFile) -> None:
        """The first one's description must have checked the algorithms, whose keys import them."""
        if not self.datasets:
            self._algorithm_keys = {each.name: algorithm_key(each) for each in self.algorithms}
        file = described.file
        self.datasets.append(described.dataset)
        self._described[file] = described
        known = self._journal.read(described.key)
        for size in [None, *described.sample_sizes]:
            for algorithm in self.algorithms:
                self.tests.append(test := Test(file, algorithm, size))
                if (measurement := known.get(self._key(test))) and self._stands(measurement):
                    self._measured[test] = measurement

    def forget_failures(self) -> None:
        self._measured = {test: m for test, m in self._measured.items() if m.status == "ok"}

    def missing(self) -> list[Test]:
        return [test for test in self.tests if test not in self._measured]

    def run(
        self, evaluator: Evaluator, on_test: Callable[[Test, Measurement], None] | None = None
    ) -> None:
        running: dict[Trial, Test] = {}

        def trials() -> Iterator[Trial]:
            """Lazily, so that only the files at work are in memory."""
            for file, tests in groupby(self.missing(), key=lambda test: test.file):
                validation, limit = self._validation(file), self.protocol.time_limit
                if dataset_key(validation) != self._described[file].key:
                    raise InvalidInput(f"{file.path} has changed meanwhile. Run the command again.")
                for test in tests:
                    trial = Trial(validation, test.algorithm, test.sample_size, limit)
                    running[trial] = test
                    yield trial

        def record(trial: Trial, measurement: Measurement) -> None:
            test = running.pop(trial)
            self._journal.add(self._described[test.file].key, self._key(test), measurement)
            self._measured[test] = measurement.plain()
            if on_test:
                on_test(test, measurement)

        run_trials(FixedTrials(trials()), evaluator, record)

    def measurements(self) -> list[tuple[Test, Measurement]]:
        return [(test, self._measured[test]) for test in self.tests if test in self._measured]

    def choose_portfolio(self, among: Sequence[Algorithm] | None = None) -> None:
        """Marks the algorithms that a search should test first, if there are datasets enough."""
        if len(self.datasets) >= _FEWEST_DATASETS_FOR_PORTFOLIO:
            names = [algorithm.name for algorithm in among or self.algorithms]
            datasets = [past for past in map(self.past_dataset, self._described) if past.errors]
            self.algorithms = with_places(self.algorithms, choose_portfolio(datasets, names))

    def past_dataset(self, file: DataFile) -> PastDataset:
        kept, keys = self._journal.predictions(self._described[file].key), self._algorithm_keys
        predicted = {name: kept[key] for name, key in keys.items() if key in kept}
        loss = self._described[file].loss.take(slice(min(map(len, predicted.values()), default=0)))
        seconds = {
            test.algorithm.name: measurement.runtime
            for test, measurement in self._measured.items()
            if test.file == file and test.sample_size is None
        }
        errors = {name: loss.errors(each) for name, each in predicted.items()}
        return PastDataset(loss, errors, seconds, self._described[file].rows)

    def _validation(self, file: DataFile) -> Validation:
        protocol = self.protocol
        problem = file.read(protocol.task, protocol.max_rows, protocol.seed)
        return protocol.validation_of(file, problem)

    def _key(self, test: Test) -> Key:
        return self._algorithm_keys[test.algorithm.name], test.sample_size

    def _stands(self, known: Measurement) -> bool:
        return known.status != "timeout" or known.runtime >= self.protocol.time_limit
