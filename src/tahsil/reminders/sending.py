"""Sending one customer's reminder, on the ledger as it stands at that moment.

The job names only the customer. Every attempt plans afresh under the customer's lock, so a payment
or a hold that came after the wake-up, or between two attempts, is always heeded.
"""

from dataclasses import dataclass
from functools import partial

from sqlalchemy import bindparam, select

from tahsil.companies import service as companies
from tahsil.core.calendar import OPENING, instant_at
from tahsil.customers import contacts
from tahsil.customers import service as customers
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import events
from tahsil.jobs.handlers import Job
from tahsil.ledger import journal
from tahsil.messaging import accounts, delivery, hours, messages
from tahsil.messaging.channels.outcomes import (
    AccountRefused,
    NotSent,
    OutcomeUnknown,
    Rejected,
    TryLater,
    Unreachable,
)
from tahsil.messaging.tables import messages as message_table
from tahsil.reminders import bank_news, planner, plans, policy, tasks, wording
from tahsil.reminders.book import Book
from tahsil.reminders.planner import Reminder
from tahsil.reminders.tables import progress, reminded_items, reminders

# About an hour of backoff. After that the next channel is tried.
ATTEMPTS_PER_CHANNEL = 7

_FAILED_TODAY = Query(
    select(message_table.c.channel).where(
        mine(message_table),
        message_table.c.customer_id == bindparam("customer"),
        message_table.c.purpose == messages.REMINDER,
        message_table.c.state == messages.FAILED,
        message_table.c.created_at >= bindparam("since"),
    )
)


@dataclass(frozen=True, slots=True)
class Underway:
    reminder_id: int
    message: Row
    parcel: delivery.Parcel
    has_fallback: bool


async def send(job: Job) -> None:
    while underway := await job.write(partial(begin, customer_id=int(job.key))):
        leaving = partial(job.write, partial(delivery.mark_leaving, underway.message.id))
        try:
            accepted = await delivery.transmit(underway.parcel, leaving)
        except delivery.TakenOver:
            return
        except NotSent as error:
            # With nothing to fall back on, a service's outage is waited out however long it is.
            is_outage = isinstance(error, Unreachable) and not underway.has_fallback
            is_last = isinstance(error, TryLater) and job.attempts >= ATTEMPTS_PER_CHANNEL
            failure = Rejected(str(error)) if is_last and not is_outage else error
            await job.write(partial(_fail, underway, failure))
            if isinstance(failure, TryLater):
                raise delivery.retry(job, failure) from error
        else:
            await job.write(partial(_succeed, underway, *accepted))
            return


def begin(tx: Tx, customer_id: int) -> Underway | None:
    """Plan and record today's reminder. None if that leaves nothing to hand to a service."""
    journal.lock_customers(tx, [customer_id])
    for unsettled in tx.find_all(reminders, customer_id=customer_id, is_settled=False):
        interrupted = tx.get(message_table, unsettled.message_id, lock=True)
        if interrupted.state == messages.QUEUED:
            _withdraw(tx, unsettled.id)
        else:
            messages.record_interruption(tx, interrupted)
            _settle(tx, unsettled.id)
    own = {"customer_id": customer_id, "purpose": messages.REMINDER}
    tx.delete(message_table, state=messages.QUEUED, **own)  # an earlier attempt's, now out of date
    if (reminder := _planned(tx, customer_id)) is None:
        return None
    hours.require_open(tx)
    if reminder.step is None:
        _settle(tx, _record(tx, reminder, None, reminder.call))
        return None

    people, faulty = contacts.of(tx, customer_id), accounts.faults(tx)
    failed = tx.all(_FAILED_TODAY, customer=customer_id, since=instant_at(tx.today, OPENING))
    usable = accounts.set_up(tx) - faulty.keys() - {row.channel for row in failed}
    if (way := plans.route(reminder.step, people, usable)) is None:
        # A wrong password is the company's to put right, and must not use up the customer's step.
        if not plans.route(reminder.step, people, faulty):
            _settle(tx, _record(tx, reminder, None, reminder.call or tasks.UNREACHABLE))
        return None
    customer = customers.get(tx, customer_id)
    draft = wording.draft(tx, customer, reminder.step, reminder.debts, tx.today, *way)
    message_id = messages.add(tx, draft, messages.REMINDER, customer_id)
    reminder_id = _record(tx, reminder, message_id, reminder.call)
    if companies.current(tx).is_sandbox:
        messages.queue(tx, message_id)
        _settle(tx, reminder_id)
        return None
    message = tx.get(message_table, message_id)
    has_fallback = bool(plans.route(reminder.step, people, usable - {message.channel}))
    return Underway(reminder_id, message, delivery.begin(tx, message), has_fallback)


def _planned(tx: Tx, customer_id: int) -> Reminder | None:
    rules = policy.current(tx)
    account = Book(tx, tx.today).account(customer_id) if rules.is_on else None
    if account is None:
        return None
    stale = bank_news.stale_statement(tx) is not None
    return planner.plan_day(account, tx.today, rules.minimum, stale)


def _record(tx: Tx, reminder: Reminder, message_id: int | None, call: str | None) -> int:
    facts = {"customer_id": reminder.customer_id, "day": reminder.day}
    id = tx.insert(reminders, message_id=message_id, call=call, **facts)
    rows = [
        {"reminder_id": id, "item_id": debt.item_id, "invoice_id": debt.invoice_id}
        | {"step": reminder.reached[debt.item_id], "lira": debt.lira}
        for debt in reminder.debts
        if debt.item_id in reminder.reached
    ]
    tx.insert_many(reminded_items, rows)
    return id


def _settle(tx: Tx, reminder_id: int) -> None:
    """Its steps count as sent from here on."""
    if not tx.update(reminders, {"id": reminder_id, "is_settled": False}, is_settled=True):
        return
    reminder = tx.get(reminders, reminder_id)
    reached = tx.find_all(reminded_items, reminder_id=reminder_id)
    for row in reached:
        tx.put(progress, item_id=row.item_id, step=row.step, day=reminder.day)
    if reminder.message_id:
        to = ", ".join(tx.get(message_table, reminder.message_id).recipients)
        events.record(tx, {row.invoice_id for row in reached}, events.REMINDED, to)
    if reminder.call:
        tasks.open_task(tx, reminder.customer_id, reminder.call)


def _withdraw(tx: Tx, reminder_id: int) -> None:
    """Its message certainly did not leave, so its steps are still to be sent."""
    tx.delete(reminded_items, reminder_id=reminder_id)
    tx.delete(reminders, id=reminder_id)


def _succeed(underway: Underway, provider_id: str | None, remark: str, tx: Tx) -> None:
    journal.lock_customers(tx, [underway.message.customer_id])
    messages.record_sent(tx, underway.message, provider_id, remark)
    _settle(tx, underway.reminder_id)


def _fail(underway: Underway, failure: NotSent, tx: Tx) -> None:
    journal.lock_customers(tx, [underway.message.customer_id])
    if not tx.find(reminders, id=underway.reminder_id, is_settled=False):
        return  # this worker's lease ran out, and another has closed the matter
    messages.record_failure(tx, underway.message, failure)
    if isinstance(failure, OutcomeUnknown):
        _settle(tx, underway.reminder_id)
        return
    _withdraw(tx, underway.reminder_id)
    if isinstance(failure, AccountRefused):
        tx.delete(message_table, id=underway.message.id)  # the channel's own fault tells of it
