"""Transfers and cash that someone recorded before their bank line came."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date, timedelta
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import bindparam, case, literal_column, select

from tahsil.banking.lines import Action, Proposal, Target
from tahsil.banking.matching.values import Reason
from tahsil.banking.tables import bank_links
from tahsil.core.days import format_day
from tahsil.core.money import LIRA
from tahsil.db.functions import among, in_set, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import kinds
from tahsil.payments import methods
from tahsil.payments.tables import payments

# People date a payment by the slip, or by the day they heard of it; a bayram closes nine days.
WINDOW = timedelta(days=10)
# They also record the invoice's amount where the bank has taken a fee from it.
FEE_MAX = 5_000
LINKABLE = (methods.TRANSFER, methods.CASH)
_OFFERED_MAX = 3
# Among more payments than this, a line that names nobody is compared only with single ones.
SUMMED_MAX = 10_000

# What reached the bank, in the currency `paid_in`.
RECEIVED = case((payments.c.paid_in == LIRA, payments.c.lira), else_=payments.c.amount)
_is_linked = select(bank_links.c.id).where(mine(bank_links), bank_links.c.id == payments.c.id)
_in_period = mine(payments), payments.c.paid_on.between(bindparam("first"), bindparam("last"))
_may_be_linked = (
    *_in_period,
    payments.c.kind.in_([kinds.PAYMENT, kinds.RECOVERY]),
    payments.c.method.in_(list(LINKABLE)),
    payments.c.reversed_on.is_(None),
    ~_is_linked.exists(),
)
_of_one_day = payments.c["customer_id", "paid_on", "paid_in", "method"]
_UNLINKED = Query(
    select(payments.c.id, *_of_one_day, RECEIVED.label("received"))
    .where(*_may_be_linked, among(payments.c.customer_id, "ids"))
    .order_by(payments.c.paid_on, payments.c.id)
)
_PAYERS_OF = Query(
    select(payments.c.customer_id)
    .where(*_may_be_linked)
    .group_by(*_of_one_day)
    .having(
        in_set(total(RECEIVED), "amounts")
        | (total(case((in_set(RECEIVED, "amounts"), 1), else_=0)) > 0)
    )
)
_ONE_PAST = Query(select(payments.c.id).where(*_in_period).limit(1).offset(bindparam("most")))
_ids = select(payments.c.id).where(mine(payments)).correlate(None)
_is_foreign = payments.c.currency != literal_column("'TRY'")  # as its index spells it
_PAYERS_OF_ONE = Query(
    select(payments.c.customer_id).where(
        mine(payments),
        payments.c.id.in_(
            _ids.where(among(payments.c.lira, "amounts")).union_all(_ids.where(_is_foreign))
        ),
        in_set(RECEIVED, "amounts"),
    )
)


class _Receipt(NamedTuple):
    """One payment, or a customer's payments of one day, since some record one per invoice."""

    amount: int
    place: int  # settles a tie: single payments first, then the oldest
    rows: Sequence[Row]


_amount = attrgetter("amount")


def _within(by_amount: list[_Receipt], amount: int, margin: int) -> list[_Receipt]:
    first = bisect_left(by_amount, amount - margin, key=_amount)
    end = bisect_right(by_amount, amount + margin, key=_amount)
    return sorted(by_amount[first:end], key=attrgetter("place"))


def is_about(amount: int, other: int) -> bool:
    return abs(amount - other) <= min(FEE_MAX, amount // 100)


def _around(lines: Sequence[Row]) -> dict[str, date]:
    booked = [line.booked_on for line in lines]
    return {"first": min(booked) - WINDOW, "last": max(booked) + WINDOW}


def _possible_payers(tx: Tx, lines: Sequence[Row]) -> set[int]:
    period, amounts = _around(lines), {line.amount for line in lines}
    is_large = tx.first(_ONE_PAST, most=SUMMED_MAX, **period) is not None
    query = _PAYERS_OF_ONE if is_large else _PAYERS_OF
    return {row.customer_id for row in tx.all(query, amounts=amounts, **period)}


class Recorded:
    def __init__(self, tx: Tx, asked: Sequence[tuple[Row, Collection[int]]]) -> None:
        """`asked` holds what `like` will be called with."""
        period = _around([line for line, _ids in asked])
        ids = {id for _line, customer_ids in asked for id in customer_ids}
        if unnamed := [line for line, customer_ids in asked if not customer_ids]:
            ids |= _possible_payers(tx, unnamed)
        self._claimed: set[int] = set()
        single = tx.all(_UNLINKED, ids=ids, **period)
        days: dict[tuple[object, ...], list[Row]] = defaultdict(list)
        for row in single:
            days[row.customer_id, row.paid_on, row.paid_in, row.method].append(row)
        receipts = [_Receipt(row.received, place, (row,)) for place, row in enumerate(single)]
        receipts += [
            _Receipt(sum(row.received for row in rows), place, rows)
            for place, rows in enumerate(days.values(), len(single))
            if len(rows) > 1
        ]
        self._anyones = sorted(receipts, key=_amount)
        self._by_customer: dict[int, list[_Receipt]] = defaultdict(list)
        for receipt in self._anyones:
            self._by_customer[receipt.rows[0].customer_id].append(receipt)

    def like(self, line: Row, customer_ids: Collection[int]) -> list[Proposal]:
        """The payments that `line` may be: these customers' or, without any, anyone's."""
        if customer_ids:
            own = (self._by_customer[id] for id in customer_ids)
            about = (each for receipts in own for each in _within(receipts, line.amount, FEE_MAX))
            found = [receipt for receipt in about if is_about(receipt.amount, line.amount)]
        else:
            found = _within(self._anyones, line.amount, 0)
        near = [
            receipt
            for receipt in found
            if receipt.rows[0].paid_in == line.currency
            and abs(receipt.rows[0].paid_on - line.booked_on) <= WINDOW
        ]
        near.sort(
            key=lambda each: (
                self._is_claimed(each),
                each.amount != line.amount,
                _days_apart(each, line),
            )
        )
        proposals = [
            self._proposal(line, each, near, bool(customer_ids)) for each in near[:_OFFERED_MAX]
        ]
        if near and customer_ids:
            self._claimed.update(row.id for row in near[0].rows)
        return proposals

    def _is_claimed(self, receipt: _Receipt) -> bool:
        return any(row.id in self._claimed for row in receipt.rows)

    def _proposal(
        self, line: Row, receipt: _Receipt, near: Sequence[_Receipt], is_named: bool
    ) -> Proposal:
        first = receipt.rows[0]
        code = "recorded_cash" if first.method == methods.CASH else "recorded_transfer"
        reasons = [Reason(code, {"day": format_day(first.paid_on)})]
        confidence = 95 if is_named else 75
        if first.method == methods.CASH or _days_apart(receipt, line) > 4:
            confidence = min(confidence, 80)
        if receipt.amount != line.amount:
            reasons.append(Reason("differs", {"amount": abs(receipt.amount - line.amount)}))
            confidence = min(confidence, 80)
        if self._is_claimed(receipt):
            reasons.append(Reason("other_line_too"))
            confidence = 20
        elif len({each.rows[0].customer_id for each in near}) > 1:
            reasons.append(Reason("sister"))
            confidence = 45
        elif receipt is not near[0]:
            confidence = 20
        targets = tuple(
            Target(row.id, format_day(row.paid_on), row.received) for row in receipt.rows
        )
        return Proposal(Action.LINK, first.customer_id, confidence, tuple(reasons), targets=targets)


def _days_apart(receipt: _Receipt, line: Row) -> int:
    return abs(int((receipt.rows[0].paid_on - line.booked_on).days))
