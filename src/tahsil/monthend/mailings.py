"""Statements, or mutabakat letters, for every customer at once.

The worker takes one customer at a time. Each is marked done in the transaction that queues their
message, so a run that is cut off goes on where it stopped and mails nobody twice.
"""

import asyncio
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import TypeVar

from sqlalchemy import Date, bindparam, case, func, or_, select, true, union_all

from tahsil.companies import audit
from tahsil.companies import service as companies
from tahsil.core.days import format_day, require_plausible
from tahsil.core.errors import Refusal, Unavailable
from tahsil.core.i18n import N_, _, speaking
from tahsil.customers import service as customer_service
from tahsil.customers.tables import customers
from tahsil.db.functions import total
from tahsil.db.ids import new_id
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.running import Run
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.jobs import outbox
from tahsil.jobs.handlers import Job
from tahsil.ledger.tables import items, lines
from tahsil.messaging import documents
from tahsil.messaging.messages import Draft
from tahsil.monthend import letter_paper, letters
from tahsil.monthend.tables import letters as letter_table
from tahsil.monthend.tables import mailing_rows, mailings
from tahsil.reports.periods import Period

T = TypeVar("T")

STATEMENTS, LETTERS = "statements", "letters"
JOB = "monthend.mailing"
_CUSTOMERS_PER_RUN = 10

_FIRST = bindparam("first", type_=Date)
_open_since_first = union_all(
    *(
        select(*items.c["id", "customer_id", "currency"]).where(mine(items), is_open)
        for is_open in (items.c.settled_on.is_(None), items.c.settled_on.between(_FIRST, date.max))
    )
).subquery()
_item = _open_since_first.c
_accounts = (
    select(_item.customer_id)
    .where(mine(lines), lines.c.item_id == _item.id, lines.c.booked_on <= bindparam("last"))
    .group_by(_item.customer_id, _item.currency)
    .having(or_(func.sum(lines.c.amount) != 0, func.max(lines.c.booked_on) >= _FIRST))
)
_WITH_ACCOUNT = Query(
    select(func.coalesce(customers.c.merged_into_id, customers.c.id)).where(
        mine(customers), customers.c.id.in_(_accounts)
    )
)
_TO_DO = Query(
    select(mailing_rows)
    .where(
        mine(mailing_rows), mailing_rows.c.mailing_id == bindparam("id"), ~mailing_rows.c.is_done
    )
    .limit(_CUSTOMERS_PER_RUN)
)
_LATEST = Query(
    select(func.max(mailings.c.id)).where(
        mine(mailings), mailings.c.as_of == bindparam("day"), mailings.c.kind == bindparam("kind")
    )
)
_PROGRESS = Query(
    select(
        *mailings.c["id", "kind", "first", "as_of"],
        func.count().label("total"),
        total(case((mailing_rows.c.is_done, 1), else_=0)).label("done"),
        total(case((mailing_rows.c.problem != "", 1), else_=0)).label("skipped"),
    )
    .where(
        mine(mailings, mailing_rows),
        mailings.c.id == bindparam("id"),
        mailing_rows.c.mailing_id == mailings.c.id,
    )
    .group_by(*mailings.c["id", "kind", "first", "as_of"])
)
# Those who could not be mailed, of the mailing `id`.
SKIPPED = Pages(
    select(*customers.c["id", "code", "name"], mailing_rows.c.problem).where(
        mine(mailing_rows, customers),
        mailing_rows.c.mailing_id == bindparam("id"),
        mailing_rows.c.is_done == true(),
        mailing_rows.c.problem > "",
        customers.c.id == mailing_rows.c.customer_id,
    ),
    mailing_rows.c.id,
    problem=mailing_rows.c.problem,
)


async def send_to_all(read: Run, write: Run, kind: str, as_of: date, first: date | None) -> int:
    """The audience is read first: on a large book that would keep other writers waiting."""
    chosen = await read(lambda tx: audience(tx, kind, as_of))
    return await write(lambda tx: start(tx, kind, as_of, chosen, first))


def audience(tx: Tx, kind: str, as_of: date) -> list[int]:
    """Those with a balance on the day or a movement in its month, less those who have a letter."""
    require_plausible(as_of, "as_of")
    found = {row[0] for row in tx.all(_WITH_ACCOUNT, first=as_of.replace(day=1), last=as_of)}
    if kind == LETTERS:
        found -= {row.customer_id for row in letters.standing_on(tx, as_of)}
    return sorted(found)


def start(
    tx: Tx, kind: str, as_of: date, customer_ids: Sequence[int], first: date | None = None
) -> int:
    """A statement covers the day's month and a letter its year, unless `first` says otherwise."""
    usual_first = as_of.replace(day=1) if kind == STATEMENTS else None
    period = letters.period_through(tx, as_of, first or usual_first)
    if kind == STATEMENTS:
        documents.require_mail(tx)
    companies.lock(tx)
    if (earlier := latest(tx, kind, as_of)) and earlier.done < earlier.total:
        # Asking again only wakes the unfinished one, in case its job was given up.
        outbox.schedule(tx, JOB, tx.now, key=str(earlier.id))
        return int(earlier.id)
    if not customer_ids:
        raise Refusal(_("There is nobody left to send this to."))
    id = tx.insert(
        mailings, kind=kind, first=period.first, as_of=as_of, author=tx.actor, created_at=tx.now
    )
    rows = [{"id": new_id(), "mailing_id": id, "customer_id": each} for each in customer_ids]
    tx.insert_many(mailing_rows, rows)
    outbox.schedule(tx, JOB, tx.now, key=str(id))
    action = (
        N_("Statements sent to all")
        if kind == STATEMENTS
        else N_("Balance confirmations sent to all")
    )
    audit.record(tx, action, id, as_of=as_of, customers=len(rows))
    return id


def latest(tx: Tx, kind: str, as_of: date) -> Row | None:
    id = tx.scalar(_LATEST, kind=kind, day=as_of)
    return id and progress(tx, id)


def progress(tx: Tx, id: int) -> Row:
    """The mailing, with how many customers it has in `total`, `done` and `skipped`."""
    return tx.first(_PROGRESS, id=tx.get(mailings, id).id)


async def send_letter(read: Run, write: Run, letter_id: int) -> None:
    """The PDF is slow to make, so it is made outside the transaction that sends it."""
    draft = await read(partial(_letter_draft, letter_id))
    await write(partial(_queue_letter, letter_id, draft))


def _letter_draft(letter_id: int, tx: Tx) -> Draft:
    letter = letters.get_waiting(tx, letter_id)
    customer = customer_service.get(tx, letter.customer_id)
    with speaking(customer.language):
        day, link = format_day(letter.as_of), letters.url(tx, letter_id)
        paragraphs = [_("Attached is our balance confirmation as of {day}.", day=day)]
        if link:
            paragraphs.append(_("Please tell us here whether your books agree: {link}", link=link))
        title = f"{_('Balance confirmation')} {day}"
        return documents.cover_letter(tx, customer, title, paragraphs, letter_paper.pdf(tx, letter))


def _queue_letter(letter_id: int, draft: Draft, tx: Tx) -> None:
    letter = letters.get_waiting(tx, letter_id)
    documents.send_draft(tx, letter.customer_id, draft)
    tx.update(letter_table, letter_id, mailed_at=tx.now)


async def run(job: Job) -> None:
    id = int(job.key)
    mailing, rows = await _read(job, lambda tx: (tx.get(mailings, id), tx.all(_TO_DO, id=id)))
    for row in rows:
        try:
            await (_statement if mailing.kind == STATEMENTS else _letter)(job, mailing, row)
        except Unavailable:
            raise
        except documents.NoContact:
            await job.write(partial(_finish, row=row, problem=_("No contact takes e-mail.")))
        except Refusal as refusal:
            await job.write(partial(_finish, row=row, problem=refusal.message))
    if len(rows) == _CUSTOMERS_PER_RUN:
        await job.write(lambda tx: outbox.schedule(tx, JOB, tx.now, key=job.key))


async def _statement(job: Job, mailing: Row, row: Row) -> None:
    days = mailing.first, mailing.as_of
    draft = await _read(job, lambda tx: documents.statement_draft(tx, row.customer_id, *days))
    await job.write(
        lambda tx: _finish(tx, row) and documents.send_draft(tx, row.customer_id, draft)
    )


async def _letter(job: Job, mailing: Row, row: Row) -> None:
    """One who cannot be mailed still gets a letter, to be printed or shared by its link."""

    def make(tx: Tx) -> int:
        made = letters.standing_on(tx, mailing.as_of, row.customer_id)
        period = Period(mailing.first, mailing.as_of)
        return made[-1].id if made else letters.create(tx, row.customer_id, period)

    letter_id = await job.write(make)
    draft = await _read(job, partial(_letter_draft, letter_id))
    await job.write(lambda tx: _queue_letter(letter_id, draft, tx) if _finish(tx, row) else None)


def _finish(tx: Tx, row: Row, problem: str = "") -> bool:
    """False if another worker was first."""
    return (
        tx.update(mailing_rows, {"id": row.id, "is_done": False}, is_done=True, problem=problem) > 0
    )


async def _read(job: Job, work: Callable[[Tx], T]) -> T:
    def read() -> T:
        with job.read() as tx:
            return work(tx)

    return await asyncio.to_thread(read)
