"""Runs every algorithm on every data file, skipping the tests that the journal has."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from algorank.errors import InvalidInput
from algorank.metafeatures import extract
from algorank.records import Algorithm, Dataset
from algorank.runner.history.journal import Journal
from algorank.runner.history.plan import DataFile, Protocol
from algorank.runner.history.workers import Order, Work, run_on_cluster, run_on_threads
from algorank.runner.tester import Measurement
from algorank.runner.validation import Validation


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
        self._folder = journal
        self._journals: dict[DataFile, Journal] = {}

    def add(self, file: DataFile) -> list[str]:
        """Read, check and describe a file, so that no bad one turns up hours later.

        Returns the warnings about it.
        """
        protocol = self.protocol
        problem = file.read(protocol.task, protocol.max_rows, protocol.seed)
        try:
            validation = protocol.validation(problem)
        except InvalidInput as error:
            raise InvalidInput(f"{file.path}: {error}") from None
        if not self.datasets:
            _check_buildable(self.algorithms, validation)
        found = extract(problem)
        self.datasets.append(Dataset(file.name, found.metafeatures, found.columns, file.group))
        self._journals[file] = Journal(self._folder, file.fingerprint(protocol))
        sizes = [None, *protocol.sample_sizes(validation)]
        self.tests += [Test(file, each, size) for size in sizes for each in self.algorithms]
        return problem.warnings

    def forget_failures(self) -> None:
        for test, measurement in self.measurements():
            if measurement.status != "ok":
                self._journals[test.file].forget(test.algorithm, test.sample_size)

    def missing(self) -> list[Test]:
        return [test for test in self.tests if self._recall(test) is None]

    def run(
        self,
        jobs: int = 1,
        dask_address: str | None = None,
        on_test: Callable[[Test, Measurement], None] | None = None,
    ) -> None:
        if not (missing := self.missing()):
            return
        work = self._work(missing)
        tests = run_on_cluster(work, dask_address) if dask_address else run_on_threads(work, jobs)
        with closing(tests):
            for number, measurement in tests:
                test = missing[number]
                self._journals[test.file].add(test.algorithm, test.sample_size, measurement)
                if on_test:
                    on_test(test, measurement)

    def measurements(self) -> Iterator[tuple[Test, Measurement]]:
        for test in self.tests:
            if measurement := self._recall(test):
                yield test, measurement

    def _recall(self, test: Test) -> Measurement | None:
        known = self._journals[test.file].get(test.algorithm, test.sample_size)
        if known and known.status == "timeout" and known.seconds < self.protocol.time_limit:
            return None
        return known

    def _work(self, tests: Sequence[Test]) -> Work:
        """Lazily, so that only the files at work are in memory."""
        protocol, file = self.protocol, None
        for number, test in enumerate(tests):
            if test.file is not file:
                file = test.file
                problem = file.read(protocol.task, protocol.max_rows, protocol.seed)
                validation = protocol.validation(problem)
            estimator, size = test.algorithm.estimator or {}, test.sample_size
            yield Order(number, file.name, estimator, size, protocol.time_limit), validation


def _check_buildable(algorithms: Sequence[Algorithm], validation: Validation) -> None:
    for algorithm in algorithms:
        try:
            validation.pipeline(algorithm.estimator or {})
        except InvalidInput as error:
            raise InvalidInput(f"The algorithm {algorithm.name!r}: {error}") from None
