"""A company that chases its customers, and days that pass with the worker running."""

from datetime import timedelta

import pytest
from sqlalchemy import func, select

from tahsil.core.days import ISTANBUL, day_of
from tahsil.customers import contacts
from tahsil.db.query import Query
from tahsil.jobs.tables import outbox
from tahsil.messaging import documents
from tahsil.messaging.tables import messages
from tahsil.reminders import policy, tasks
from tests.support.books import Books, FakeClock, add_company
from tests.support.jobs import run_jobs

_NEXT_JOB = Query.across_companies(
    select(func.min(outbox.c.run_at)).where(outbox.c.state == "pending")
)


@pytest.fixture
def sandbox(database):
    """Books whose messages go to the inbox."""
    return Books(database, add_company(database, sandbox=True))


def debtor(books, name="Ege Moda Ltd. Şti.", email="ayse@example.org", phone=None, **more):
    flags = {key: more.pop(key) for key in list(more) if key.startswith("gets_")}
    customer = books.customer(name, **more)
    books.do(contacts.add, customer, name="Ayşe Kaya", email=email, phone=phone, **flags)
    return customer


def switch_on(books):
    books.do(policy.switch_on)


def send_statement(tx, customer):
    return documents.send_draft(tx, customer, documents.statement_draft(tx, customer, None, None))


def next_job_at(database):
    with database.across_companies() as door:
        return door.scalar(_NEXT_JOB)


def live_until(books, moment):
    """Run each job at its own time, and stop at `moment`, in Istanbul."""
    clock, end = books.database.clock, FakeClock(moment).now
    while (due := next_job_at(books.database)) and due <= end:
        clock.set(max(due, clock.now))
        if not run_jobs(books.database):
            clock.set(clock.now + timedelta(minutes=1))  # it is leased
    clock.set(end)


def sent(books, **match):
    with books.read() as tx:
        return tx.find_all(messages, **match)


def sent_times(books):
    return [f"{message.sent_at.astimezone(ISTANBUL):%m-%d %H:%M}" for message in sent(books)]


def sent_days(books):
    return [f"{day_of(message.sent_at):%m-%d}" for message in sent(books)]


def call_reasons(books):
    return [task.reason for task in books.ask(tasks.every_open)]
