"""Invoices that are not issued yet."""

from collections.abc import Iterator
from itertools import chain

from sqlalchemy import case, func, select

from tahsil.db.functions import count_up_to, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.tables import drafts
from tahsil.lookup import filters
from tahsil.lookup.filters import HIGH, LOW, Filter, Searchable
from tahsil.lookup.paging import BY_CUSTOMER, Selection, Window

_COUNTED_MAX = 1000
_row = drafts.c
# Drafts do not pile up as invoices do, so they do without indexes.
_DRAFTS = Searchable(
    drafts,
    orders={
        "id": (),
        "customer": (*BY_CUSTOMER, _row.issued_on),
        **{name: (_row[name],) for name in ("issued_on", "saved_at", "payable")},
    },
    day=_row.issued_on,
    amounts=(_row.payable.between(LOW, HIGH),),
)
_signed = case((_row.kind.in_(CREDIT_KINDS), -_row.payable), else_=_row.payable)
_SUMS = select(_row.currency, func.count().label("rows"), total(_signed).label("amount")).group_by(
    _row.currency
)
_COUNT = Query(count_up_to(select(_row.id).where(mine(drafts)), _COUNTED_MAX + 1))


def find(tx: Tx, chosen: Filter) -> Selection:
    return filters.selection(tx, _DRAFTS, chosen)


def listed(found: Selection, window: Window) -> Iterator[Row]:
    return chain.from_iterable(found.batches(window))


def totals(found: Selection) -> tuple[int, dict[str, int]]:
    """How many they are, and what they come to by currency."""
    sums = found.sums(_SUMS)
    return sum(row.rows for row in sums), {row.currency: row.amount for row in sums}


def count(tx: Tx) -> int | None:
    """None where they are too many to count for a tab's label."""
    counted: int = tx.scalar(_COUNT)
    return counted if counted <= _COUNTED_MAX else None
