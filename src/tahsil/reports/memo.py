"""Not summing the same past twice.

The journal is append-only, so the entries booked in a period are the same ones for as long as
their count and their greatest id are. Every use checks that in its own transaction, so a figure
kept here cannot be stale, whichever process posts. Nothing is stored outside this process.
"""

from array import array
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from sys import getsizeof
from threading import Lock
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import func, select

from tahsil.core.days import FIRST_DAY, LAST_DAY, ONE_DAY
from tahsil.customers.tables import customers
from tahsil.db import statistics
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.tables import entries
from tahsil.reports.journal_sql import IN_PERIOD, days_of
from tahsil.reports.measures import added_up
from tahsil.reports.periods import Period, month_start

T = TypeVar("T", bound=Sequence[Any])
V = TypeVar("V")
ALL_TIME = Period(FIRST_DAY, LAST_DAY)
# The size of the rows, without the values that they point to: some 40 MB in all at most.
BYTES_MAX = 16_000_000
_BYTES_MIN = 16_000
# Rows of a customer's id and some sums.
Sums = Iterable[Sequence[int]]

_FINGERPRINT = Query(select(func.count(), func.max(entries.c.id)).where(IN_PERIOD))
_ends = (select(end(entries.c.booked_on)).where(mine(entries)) for end in (func.min, func.max))
_BOOKED = Query(select(*(end.scalar_subquery() for end in _ends)))
_OWN_CUSTOMERS = Query(select(customers.c.id).where(mine(customers)).order_by(customers.c.id))


class _Kept(NamedTuple):
    fingerprint: list[Hashable]
    rows: Any
    size: int


_kept: OrderedDict[Hashable, _Kept] = OrderedDict()
_lock = Lock()


def _once(tx: Tx, key: Hashable, read: Callable[[], V]) -> V:
    return read() if tx.connection.writable else tx.remember(key, read)


def booked_days(tx: Tx) -> Period | None:
    """From the company's first entry to its last."""

    def read() -> Period | None:
        [(first, last)] = tx.all(_BOOKED)
        return Period(first, last) if first else None

    return _once(tx, _BOOKED, read)


def _booked_months(tx: Tx, period: Period) -> list[Period]:
    """The months of `period`, without those before the first entry or after the last."""
    if (booked := booked_days(tx)) is None:
        return []
    first, last = month_start(booked.first), month_start(booked.last, 1) - ONE_DAY
    return Period(max(period.first, first), min(period.last, last)).months()


def _fingerprint(tx: Tx, month: Period) -> Hashable:
    return tx.remember((_FINGERPRINT, month), lambda: tx.first(_FINGERPRINT, **days_of(month)))


def remembered(
    tx: Tx, period: Period, work: Callable[..., T], *arguments: Hashable, **facts: Hashable
) -> T:
    """`work(tx, *arguments, **facts)`, which reads only entries booked in `period`.

    A result is kept for each of `arguments`, but only for the latest `facts`. Do not change it.
    """
    if tx.connection.writable:  # its view of the journal may move between statements
        return work(tx, *arguments, **facts)
    key = tx.company_id, tx.rep_id, work, arguments
    fingerprint = [_fingerprint(tx, month) for month in _booked_months(tx, period)]
    fingerprint += facts.items()
    if tx.rep_id is not None:  # whose customers change without an entry
        fingerprint.append(tx.remember(_OWN_CUSTOMERS, lambda: tuple(tx.all(_OWN_CUSTOMERS))))
    with _lock:
        if key in _kept and _kept[key].fingerprint == fingerprint:
            _kept.move_to_end(key)
            found: T = _kept[key].rows
            return found
    with statistics.planning_for_whole_tables(tx.connection):
        found = work(tx, *arguments, **facts)
    with _lock:
        _kept[key] = _Kept(fingerprint, found, max(sum(map(getsizeof, found)), _BYTES_MIN))
        _kept.move_to_end(key)
        _make_room()
    return found


def unless_of_one(
    tx: Tx, period: Period, work: Callable[..., T], customer_id: int | None, *arguments: Hashable
) -> T:
    """`remembered`, but one customer's sums are made sooner than the journal is checked."""
    if customer_id is not None:
        return work(tx, customer_id, *arguments)
    return remembered(tx, period, work, None, *arguments)


def sums_by_customer(
    tx: Tx, period: Period, work: Callable[..., Sums], customer_id: int | None, *arguments: Hashable
) -> dict[int, Sequence[int]]:
    """`work(tx, customer_id, part, *arguments)` sums the lines booked in a part of `period`.

    Everyone's are kept in two parts, since today's postings seldom change the months before this.
    """
    if customer_id is not None:
        return added_up(work(tx, customer_id, period, *arguments))
    parts = period.cut_before(month_start(tx.today))
    kept = (remembered(tx, part, _as_columns, work, part, *arguments) for part in parts)
    return added_up(row for columns in kept for row in zip(*columns, strict=True))


def _as_columns(tx: Tx, work: Callable[..., Sums], *arguments: Hashable) -> Sequence[Sequence[int]]:
    """Which take a tenth of the memory that rows do."""
    return [array("q", column) for column in zip(*work(tx, None, *arguments), strict=True)]


def sums_of_period(
    tx: Tx, query: Callable[[bool], Query], period: Period, customer_id: int | None
) -> list[Row]:
    """The rows of `query(by_customer)`. Everyone's are kept month by month.

    One customer's are read once for all periods, and so have a `day`.
    """
    if customer_id is not None:
        read = partial(tx.all, query(True), customer=customer_id, **days_of(ALL_TIME))
        rows = _once(tx, (query, customer_id), read)
        return [row for row in rows if period.first <= row.day <= period.last]
    months = _booked_months(tx, period)
    return [row for month in months for row in remembered(tx, month, _of_month, query, month)]


def _of_month(tx: Tx, query: Callable[[bool], Query], month: Period) -> list[Row]:
    return tx.all(query(False), **days_of(month))


def _make_room() -> None:
    """Drop those that were used longest ago."""
    size = sum(kept.size for kept in _kept.values())
    while size > BYTES_MAX:
        size -= _kept.popitem(last=False)[1].size


def forget() -> None:
    with _lock:
        _kept.clear()
