"""Not summing the same past twice.

The journal is append-only, so the entries booked in a period are the same ones for as long as
their count and their greatest id are. Every use checks that in its own transaction, so a figure
kept here cannot be stale, whichever process posts. Nothing is stored outside this process.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sized
from functools import partial
from threading import Lock
from typing import Any, TypeVar

from sqlalchemy import func, select

from tahsil.core.days import FIRST_DAY, LAST_DAY, ONE_DAY
from tahsil.customers.tables import customers
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.tables import entries
from tahsil.reports.journal_sql import IN_PERIOD, days_of
from tahsil.reports.periods import Period, month_start

T = TypeVar("T", bound=Sized)
V = TypeVar("V")
ALL_TIME = Period(FIRST_DAY, LAST_DAY)
# Large results have a limit of their own, or a few of them would push out every month's sums.
LARGE_ROWS_MAX, SMALL_ROWS_MAX = 150_000, 75_000  # some 45 MB together
_WEIGHT_MIN, _SMALL_WEIGHT_MAX = 75, 2000

_FINGERPRINT = Query(select(func.count(), func.max(entries.c.id)).where(IN_PERIOD))
_FIRST_BOOKED, _LAST_BOOKED = (
    Query(select(end(entries.c.booked_on)).where(mine(entries))) for end in (func.min, func.max)
)
_OWN_CUSTOMERS = Query(select(customers.c.id).where(mine(customers)).order_by(customers.c.id))
_kept: OrderedDict[Hashable, tuple[list[Hashable], Any]] = OrderedDict()
_lock = Lock()


def _once(tx: Tx, key: Hashable, read: Callable[[], V]) -> V:
    return read() if tx.connection.writable else tx.remember(key, read)


def booked_days(tx: Tx) -> Period | None:
    """From the company's first entry to its last."""

    def read() -> Period | None:
        first = tx.scalar(_FIRST_BOOKED)
        return Period(first, tx.scalar(_LAST_BOOKED)) if first else None

    return _once(tx, _FIRST_BOOKED, read)


def _booked_months(tx: Tx, period: Period) -> list[Period]:
    """The months of `period`, without those before the first entry or after the last."""
    if (booked := booked_days(tx)) is None:
        return []
    first, last = month_start(booked.first), month_start(booked.last, 1) - ONE_DAY
    return Period(max(period.first, first), min(period.last, last)).months()


def _fingerprint(tx: Tx, month: Period) -> Hashable:
    return tx.remember((_FINGERPRINT, month), lambda: tx.first(_FINGERPRINT, **days_of(month)))


def remembered(tx: Tx, period: Period, work: Callable[..., T], *arguments: Hashable) -> T:
    """`work(tx, *arguments)`, which reads only entries booked in `period`. Do not change it."""
    if tx.connection.writable:  # its view of the journal may move between statements
        return work(tx, *arguments)
    key = tx.company_id, tx.rep_id, work, arguments
    fingerprint = [_fingerprint(tx, month) for month in _booked_months(tx, period)]
    if tx.rep_id is not None:  # whose customers change without an entry
        fingerprint.append(tx.remember(_OWN_CUSTOMERS, lambda: tuple(tx.all(_OWN_CUSTOMERS))))
    with _lock:
        if key in _kept and _kept[key][0] == fingerprint:
            _kept.move_to_end(key)
            found: T = _kept[key][1]
            return found
    found = work(tx, *arguments)
    with _lock:
        _kept[key] = fingerprint, found
        _make_room(_is_large(found))
    return found


def unless_of_one(
    tx: Tx, period: Period, work: Callable[..., T], customer_id: int | None, *arguments: Hashable
) -> T:
    """`remembered`, but one customer's sums are made sooner than the journal is checked."""
    if customer_id is not None:
        return work(tx, customer_id, *arguments)
    return remembered(tx, period, work, None, *arguments)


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


def _is_large(rows: Sized) -> bool:
    return len(rows) > _SMALL_WEIGHT_MAX


def _make_room(is_large: bool) -> None:
    """Drop those of this size that were used longest ago."""
    room = LARGE_ROWS_MAX if is_large else SMALL_ROWS_MAX
    for key, (_print, rows) in reversed(list(_kept.items())):
        if _is_large(rows) == is_large:
            room -= max(len(rows), _WEIGHT_MIN)
            if room < 0:
                del _kept[key]


def forget() -> None:
    with _lock:
        _kept.clear()
