import asyncio
from contextlib import closing, suppress
from datetime import timedelta

import pytest

from tahsil.db.writer import Writer
from tahsil.jobs import handlers, leases, outbox
from tahsil.jobs.handlers import GiveUp, Postpone, Retry
from tahsil.jobs.worker import Worker
from tests.support.jobs import run_jobs

seen, reactions = [], []


async def deliver(job):
    seen.append(job)
    if reactions:
        await reactions.pop(0)(job)


def raising(error):
    async def react(_job):
        raise error

    return react


@pytest.fixture(autouse=True)
def _handler(monkeypatch):
    seen.clear()
    reactions.clear()
    monkeypatch.setitem(handlers.HANDLERS, "test", handlers.Handler(f"{__name__}:deliver", "", 3))


def test_a_rollback_sends_nothing_and_a_key_sends_once(books):
    with suppress(ZeroDivisionError), books.write() as tx:
        outbox.enqueue(tx, "test", {"n": 0})
        raise ZeroDivisionError
    assert [books.do(outbox.enqueue, "test", {"n": n}, key="k") for n in (1, 2)] == [True, False]
    run_jobs(books.database)
    assert [job.payload for job in seen] == [{"n": 1}]


def test_failures_back_off_and_end_as_a_dead_letter_that_can_be_retried(books, clock):
    reactions.extend(
        [raising(ValueError("secret")), raising(Retry("busy")), raising(Retry("busy"))]
    )
    books.do(outbox.enqueue, "test")
    runs = []
    for seconds in (0, 9, 1, 29, 1, 9_999):
        clock.advance(seconds=seconds)
        runs.append(run_jobs(books.database))
    assert runs == [1, 0, 1, 0, 1, 0]
    [dead] = books.ask(outbox.dead_letters)
    assert dead.last_error == "busy"
    books.do(outbox.retry, dead.id)
    assert (run_jobs(books.database), books.ask(outbox.count_dead_letters)) == (1, 0)


def test_postponing_is_no_attempt_and_giving_up_is_final(books, clock):
    reactions.extend([raising(Postpone(clock() + timedelta(hours=1))), raising(GiveUp("refused"))])
    books.do(outbox.enqueue, "test")
    assert run_jobs(books.database) == 1
    clock.advance(hours=1)
    assert run_jobs(books.database) == 1
    assert [job.attempts for job in seen] == [1, 1]
    assert books.ask(outbox.count_dead_letters) == 1


def test_a_dead_workers_job_is_taken_over_as_interrupted(books, clock):
    books.do(outbox.enqueue, "test")
    with books.database.across_companies(write=True) as door:
        leases.claim(door, 1)
    assert run_jobs(books.database) == 0
    clock.advance(minutes=2)
    assert run_jobs(books.database) == 1
    assert seen[0].interrupted


def test_a_job_can_schedule_its_own_next_run(books, clock):
    tomorrow = clock() + timedelta(days=1)
    reactions.append(lambda job: job.write(lambda tx: outbox.schedule(tx, "test", tomorrow)))
    books.do(outbox.schedule, "test", clock())
    assert run_jobs(books.database) == 1
    clock.set(tomorrow)
    assert [run_jobs(books.database), run_jobs(books.database)] == [1, 0]


def test_three_workers_deliver_each_job_once(books):
    with books.write() as tx:
        for number in range(120):
            outbox.enqueue(tx, "test", {"n": number})

    async def together(writer):
        await asyncio.gather(*(Worker(writer).drain() for _ in range(3)))

    with closing(Writer(books.database)) as writer:
        asyncio.run(together(writer))
    assert sorted(job.payload["n"] for job in seen) == list(range(120))


def test_jobs_planned_while_the_clock_was_a_year_ahead_come_back_with_it(books, clock):
    true_time = clock()
    books.do(outbox.enqueue, "test", {"n": "far"}, at=true_time + timedelta(days=400))
    clock.advance(days=365)
    books.do(outbox.enqueue, "test", {"n": "leased"})
    with books.database.across_companies(write=True) as door:
        leases.claim(door, 1)
    books.do(outbox.enqueue, "test", {"n": "postponed"})
    reactions.append(raising(Postpone(clock() + timedelta(hours=1))))
    run_jobs(books.database)
    books.do(outbox.schedule, "test", clock() + timedelta(days=1), {"n": "daily"})
    seen.clear()
    clock.set(true_time)
    leases.follow_the_clock(books.database)
    runs = []
    for minutes in (0, 2, 58, 23 * 60, 40 * 24 * 60):
        clock.advance(minutes=minutes)
        runs.append(run_jobs(books.database))
    assert runs == [0, 1, 1, 1, 0]
    assert [job.payload["n"] for job in seen] == ["leased", "postponed", "daily"]
