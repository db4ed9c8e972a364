"""Spreads tests over the threads of this machine, or over the workers of a Dask cluster."""

import threading
from collections.abc import Generator, Iterable, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from joblib import Parallel, delayed

from algorank.errors import InvalidInput, Unavailable
from algorank.runner.tester import Measurement, Tester
from algorank.runner.validation import Validation

_CONNECT_SECONDS = 10
_QUEUED_PER_THREAD = 2

# A child takes a second to start, so each thread keeps its own for a whole run. Runs may share a
# Dask worker. By run and thread: the tester, and the dataset that it has loaded.
_testers: dict[tuple[UUID, int], tuple[Tester, str]] = {}


@dataclass(frozen=True)
class Order:
    """One test, without its data."""

    number: int
    dataset: str
    estimator: Mapping[str, Any]
    sample_size: int | None
    seconds: float


Work = Iterable[tuple[Order, Validation]]
Finished = Generator[tuple[int, Measurement], None, None]  # by order number, as they end


def run_on_threads(work: Work, jobs: int) -> Finished:
    run = uuid4()
    # Threads will do, since each only waits for its child.
    parallel = Parallel(jobs, backend="threading", return_as="generator_unordered", batch_size=1)
    try:
        yield from parallel(delayed(_run_test)(run, *item) for item in work)
    finally:
        _close_testers(run)


def run_on_cluster(work: Work, address: str) -> Finished:
    """Not through joblib, which would run the work here if the cluster has only one thread."""
    with _connect(address) as cluster:
        from distributed import as_completed

        run, running, dataset = uuid4(), as_completed(), None
        try:
            cluster.wait_for_workers(1)
            for order, validation in work:
                if order.dataset != dataset:
                    dataset, shared = order.dataset, cluster.scatter(validation, hash=False)
                running.add(cluster.submit(_run_test, run, order, shared, pure=False))
                if running.count() >= _QUEUED_PER_THREAD * sum(cluster.nthreads().values()):
                    yield next(running).result()
            for future in running:
                yield future.result()
        finally:
            running.clear()
            cluster.run(_close_testers, run, on_error="ignore")


def _run_test(run: UUID, order: Order, validation: Validation) -> tuple[int, Measurement]:
    key = run, threading.get_ident()
    tester, loaded = _testers.get(key) or (Tester(), None)
    if loaded != order.dataset:
        tester.load(validation)
    _testers[key] = tester, order.dataset
    return order.number, tester.test(order.estimator, order.sample_size, seconds=order.seconds)


def _close_testers(run: UUID) -> None:
    for key in list(_testers):
        if key[0] == run:
            _testers.pop(key)[0].close()


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InvalidInput("A Dask cluster needs `pip install 'algorank[dask]'`.") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise Unavailable(f"No Dask scheduler answers at {address!r}: {error}.") from None
