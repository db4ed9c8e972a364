"""Short jobs pass long ones, and scenarios take turns."""

import asyncio
from contextlib import ExitStack, closing, suppress

import pytest
import sqlalchemy as sa

from algorank.db.store import Store
from algorank.jobs import slots, worker
from algorank.services.cleanup import clean_up
from algorank.services.queue import LONG_QUEUE_OF, STUDY, UPKEEP
from support.server import wait_for
from support.service import (
    ENDLESS,
    api_alone,
    create,
    current_default,
    ended,
    fit,
    ladder,
    ok,
    running,
    upload,
)

LONG, LONG_UPKEEP = LONG_QUEUE_OF[STUDY], LONG_QUEUE_OF[UPKEEP]
FETCH = sa.text("SELECT args ->> 'job' FROM procrastinate_fetch_job_v2(NULL, NULL)")


@pytest.mark.parametrize(
    ("started", "still_open", "must_yield"),
    [
        ([STUDY], {STUDY, LONG, UPKEEP, LONG_UPKEEP}, []),
        ([STUDY, LONG], {STUDY, UPKEEP, LONG_UPKEEP}, []),
        ([STUDY] * 3, {UPKEEP, LONG_UPKEEP}, [2]),
        ([UPKEEP] * 3, {STUDY, UPKEEP}, []),
        ([STUDY, STUDY, LONG_UPKEEP, UPKEEP], set(), [3]),
    ],
)
def test_long_jobs_never_take_the_last_slot(monkeypatch, started, still_open, must_yield):
    monkeypatch.setattr(slots, "TRIAL_SECONDS", -1)
    two = slots.Slots(2)
    with ExitStack() as stack:
        checks = [stack.enter_context(two.taken_from(queue)) for queue in started]
        assert set(two.open_queues) == still_open
        assert [number for number, check in enumerate(checks) if check()] == must_yield
    assert two.open_queues == list(slots.QUEUES)


def test_a_job_on_trial_inherits_a_slot_that_falls_free(monkeypatch):
    monkeypatch.setattr(slots, "TRIAL_SECONDS", -1)
    one = slots.Slots(1)
    with ExitStack() as later:
        with one.taken_from(STUDY):
            must_yield = later.enter_context(one.taken_from(STUDY))
        assert not must_yield()


def test_scenarios_take_turns_and_a_cancelled_job_loses_its_place(database_url):
    with api_alone(database_url, refit_delay_seconds=3600) as http:
        store, scenario_of = http.app.state.store, {}

        def queue_fits(scenarios):
            for name in scenarios:
                started = http.post(f"{create(http, name)}/models", json={"method": "knn"})
                scenario_of[ok(started, 202)["id"]] = name

        def fetch(count):
            with store.transaction() as connection:
                return "".join(scenario_of.get(connection.scalar(FETCH), "-") for _ in range(count))

        queue_fits("aaaaa")
        assert fetch(2) == "aa"
        queue_fits("bbbcx")
        ok(http.post(f"/v1/models/{list(scenario_of)[-1]}/cancel"))
        clean_up(store)
        assert fetch(8) == "bcababa-"


def test_an_import_a_refit_and_a_quick_fit_pass_back_tests(database_url, monkeypatch):
    monkeypatch.setattr(slots, "TRIAL_SECONDS", 0)

    def use(http):
        busy = create(http, "busy", ladder(datasets=300))
        first = running(http, http.post(f"{busy}/evaluations", json=ENDLESS))
        second = http.post(f"{busy}/evaluations", json=ENDLESS).headers["location"]
        with http.app.state.store.transaction() as connection:
            put_back = sa.text("SELECT count(*) FROM procrastinate_jobs WHERE queue_name = :long")
            wait_for(lambda: connection.scalar(put_back, {"long": LONG}))
        monkeypatch.setattr(slots, "TRIAL_SECONDS", 600)

        path = create(http, "small")
        row = "dataset,algorithm,score\nd,a,0.5\n"
        assert ended(http, upload(http, path, "r.csv", row))["status"] == "ready"
        current_default(http, path)
        fit(http, path, "average_rank")
        assert [ok(http.get(job))["status"] for job in (first, second)] == ["running", "queued"]
        ok(http.post(f"{first}/cancel"))
        wait_for(lambda: ok(http.get(second))["status"] == "running")

    async def beside_a_worker(http):
        with closing(Store(http.app.state.store.settings)) as store:
            shift = asyncio.create_task(worker._shift(store))
            try:
                await asyncio.to_thread(use, http)
            finally:
                shift.cancel()
                with suppress(asyncio.CancelledError):
                    await shift

    with api_alone(database_url, worker_concurrency=1, refit_delay_seconds=0) as http:
        asyncio.run(beside_a_worker(http))
