"""A company's daily wake-up: judge promises, plan the day, and queue one job for each customer."""

import asyncio
from datetime import date, timedelta
from functools import partial

from tahsil.core.days import format_day
from tahsil.core.i18n import _
from tahsil.db.transaction import Tx
from tahsil.jobs import outbox
from tahsil.jobs.handlers import Job
from tahsil.messaging import hours, staff
from tahsil.people import service as people
from tahsil.people.roles import Permission, Role
from tahsil.reminders import bank_news, book, policy, postings, promises, tasks

# While reminders wait for a statement.
LOOK_AGAIN_AFTER = timedelta(minutes=20)
_JOBS_PER_COMMIT = 500


async def wake(job: Job) -> None:
    await job.write(tidy_up)

    def plan() -> tuple[date, bool, list[int]]:
        with job.read() as tx:
            is_stale = bank_news.stale_statement(tx) is not None
            has_looked = is_stale and job.payload.get("waiting_on") == tx.today.isoformat()
            return tx.today, is_stale, [] if has_looked else customers_due(tx)

    day, is_stale, customer_ids = await asyncio.to_thread(plan)
    for start in range(0, len(customer_ids), _JOBS_PER_COMMIT):
        await job.write(partial(queue_sending, customer_ids[start : start + _JOBS_PER_COMMIT]))
    await job.write(partial(_sleep, day, is_stale))


def tidy_up(tx: Tx) -> None:
    hours.require_open(tx)
    if (stale := bank_news.stale_statement(tx)) is None:
        promises.judge(tx)
    elif policy.current(tx).is_on and policy.current(tx).warned_about != stale:
        policy.change(tx, warned_about=stale)
        _tell_managers(tx, stale)
    postings.close_needless(tx, tasks.every_open(tx))


def customers_due(tx: Tx) -> list[int]:
    return book.candidates(tx) if policy.current(tx).is_on else []


def queue_sending(customer_ids: list[int], tx: Tx) -> None:
    for id in customer_ids:
        outbox.schedule(tx, policy.SEND_JOB, tx.now, key=str(id))


def _sleep(planned: date, was_stale: bool, tx: Tx) -> None:
    is_on, calendar = policy.current(tx).is_on, hours.calendar(tx)
    if is_on and was_stale:
        soon = calendar.next_sending(tx.now + LOOK_AGAIN_AFTER)
        outbox.schedule(tx, policy.WAKE_JOB, soon, {"waiting_on": planned})
    elif is_on or promises.every_open(tx):
        outbox.schedule(tx, policy.WAKE_JOB, calendar.next_sending(calendar.closing(planned)))


def _tell_managers(tx: Tx, stale: date) -> None:
    body = _(
        "The last bank statement in Tahsil is of {day}, so reminders for due invoices are waiting. "
        "Import a newer one, or release today's reminders on the Reminders page.",
        day=format_day(stale),
    )
    managers = [each.email for each in people.members(tx) if Role(each.role).may(Permission.MANAGE)]
    for address in managers:
        staff.mail(tx, address, _("Reminders are waiting for a bank statement"), body)
