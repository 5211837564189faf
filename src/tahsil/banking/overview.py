"""What other parts of Tahsil ask about the bank."""

from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from sqlalchemy import bindparam, case, func, select, union

from tahsil.banking import recorded
from tahsil.banking.lines import (
    LIKELY_PERCENT,
    PARKED,
    REVIEW,
    SURE_PERCENT,
    UNDECIDED,
    Action,
    LinkRole,
    proposals_of,
)
from tahsil.banking.tables import bank_lines, bank_links, bank_statements
from tahsil.core.days import LAST_DAY, format_day, require_plausible
from tahsil.core.errors import Conflict
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money
from tahsil.db.functions import among, count_up_to, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import journal
from tahsil.payments.by_hand import Typed
from tahsil.payments.tables import payments

_line = bank_lines.c
_LAST_DAY = Query(select(func.max(bank_statements.c.last_on)).where(mine(bank_statements)))
_is_likely = (
    mine(bank_lines),
    _line.status == REVIEW,
    _line.action == Action.PAY.value,
    _line.confidence >= LIKELY_PERCENT,
)
_LIKELY = Query(
    union(
        *(
            select(payer).where(*_is_likely, among(payer, "ids"))
            for payer in (_line.customer_id, _line.rival_id)
        )
    )
)
_LIKELY_OF = Query(
    select(bank_lines)
    .where(*_is_likely, _line.customer_id == bindparam("customer_id"))
    .order_by(_line.booked_on)
    .limit(3)
)
_TALLY = Query(
    select(
        func.count(),
        total(case((_line.confidence >= SURE_PERCENT, 1), else_=0)),
        total(case((_line.currency == LIRA, _line.amount), else_=0)),
    ).where(
        mine(bank_lines), _line.status == bindparam("status"), _line.booked_on <= bindparam("day")
    )
)
_WAITING_COUNT = Query(
    count_up_to(select(_line.id).where(mine(bank_lines), _line.status == REVIEW))
)
_NEAR = Query(
    select(bank_lines)
    .where(
        mine(bank_lines),
        _line.status.in_(list(UNDECIDED)),
        _line.booked_on.between(bindparam("first"), bindparam("last")),
        _line.amount.between(bindparam("least"), bindparam("most")),
        _line.currency == bindparam("currency"),
    )
    .order_by(_line.booked_on, _line.id)
)
_POSTED = Query(
    select(bank_lines, recorded.RECEIVED.label("received"))
    .where(
        mine(payments, bank_links, bank_lines),
        payments.c.customer_id == bindparam("customer_id"),
        payments.c.paid_on.between(bindparam("first"), bindparam("last")),
        payments.c.paid_in == bindparam("currency"),
        bank_links.c.id == payments.c.id,
        bank_links.c.role == LinkRole.PAYMENT.value,
        _line.id == bank_links.c.line_id,
    )
    .order_by(payments.c.paid_on, payments.c.id)
)


class Tally(NamedTuple):
    lines: int
    sure: int
    lira: int  # of the lira lines alone


def last_statement_day(tx: Tx) -> date | None:
    """The last day that any statement covers. None if there has never been one."""
    return tx.scalar(_LAST_DAY)  # type: ignore[no-any-return]


def customers_likely_paid(tx: Tx, customer_ids: Iterable[int]) -> set[int]:
    """Those whose payment is probably waiting in the queue. A tie counts for both."""
    return {id for (id,) in tx.all(_LIKELY, ids=customer_ids)}


def waiting(tx: Tx, through: date = LAST_DAY) -> Tally:
    return Tally(*tx.all(_TALLY, status=REVIEW, day=through)[0])


def count_waiting(tx: Tx) -> int:
    """For the sidebar of every page, which shows no more than “999+”."""
    return int(tx.scalar(_WAITING_COUNT))


def unknown_money(tx: Tx, through: date = LAST_DAY) -> Tally:
    return Tally(*tx.all(_TALLY, status=PARKED, day=through)[0])


def lines_like(tx: Tx, customer_id: int, typed: Typed) -> list[Row]:
    """The lines that a payment being typed may be. An `applied` one is counted already."""
    if typed.method not in recorded.LINKABLE:
        return []
    amount = typed.amount
    least, most = amount - recorded.FEE_MAX, amount + recorded.FEE_MAX
    return posted_like(tx, customer_id, typed) + [
        row
        for row in tx.all(_NEAR, least=least, most=most, **_around(typed))
        if (
            customer_id in (row.customer_id, row.rival_id) and recorded.is_about(amount, row.amount)
        )
        or (row.amount == amount and row.confidence < SURE_PERCENT)
    ]


def require_not_posted(tx: Tx, customer_id: int, typed: Typed) -> None:
    """For a program, which cannot be shown a line. One that still waits will ask to be linked."""
    journal.lock_customers(tx, [customer_id])
    if posted := posted_like(tx, customer_id, typed):
        message = _(
            "The bank line of {day} for {amount} has posted a payment like this. "
            "If this is other money, send it with is_other_money.",
            day=format_day(posted[0].booked_on),
            amount=format_money(posted[0].amount, posted[0].currency),
        )
        raise Conflict(message, field="is_other_money")


def posted_like(tx: Tx, customer_id: int, typed: Typed) -> list[Row]:
    """By the customer's part of a line, or by one invoice's, as some record a transfer."""
    if typed.method not in recorded.LINKABLE:
        return []
    found = {}
    for row in tx.all(_POSTED, customer_id=customer_id, **_around(typed)):
        shares = [share for each in proposals_of(row) for share in each.shares]
        parts = {share.amount for share in shares if share.customer_id == customer_id}
        if typed.amount in parts or recorded.is_about(typed.amount, row.received):
            found[row.id] = row
    return list(found.values())


def _around(typed: Typed) -> dict[str, object]:
    require_plausible(typed.day)
    first, last = typed.day - recorded.WINDOW, typed.day + recorded.WINDOW
    return {"first": first, "last": last, "currency": typed.currency}


def line_of(tx: Tx, payment_id: int) -> Row | None:
    """The bank line that a payment came from or was linked to."""
    link = tx.find(bank_links, id=payment_id)
    return tx.find(bank_lines, id=link.line_id) if link else None


def payments_of(tx: Tx, line_id: int) -> list[int]:
    links = tx.find_all(bank_links, line_id=line_id)
    return [link.id for link in links if link.role in (LinkRole.PAYMENT, LinkRole.RECORDED)]


def likely_payments_of(tx: Tx, customer_id: int) -> list[Row]:
    """The first few waiting lines that are probably this customer's."""
    return tx.all(_LIKELY_OF, customer_id=customer_id)
