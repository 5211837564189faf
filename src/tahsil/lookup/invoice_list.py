"""Invoices and credit notes by status, with what is open of each."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import Date, and_, bindparam, case, func, select

from tahsil.db.functions import contains, spelled, total
from tahsil.db.query import Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices import standing
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.service import CANCELLED, ISSUED, UNDONE
from tahsil.invoices.tables import invoices
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines
from tahsil.lookup import filters
from tahsil.lookup.filters import HIGH, KEY, LOW, Filter, Searchable
from tahsil.lookup.paging import BY_CUSTOMER, Narrowing, Selection, Window

_row = invoices.c
_INVOICES = Searchable(
    invoices,
    orders={
        "id": (),
        "issued_on": (_row.issued_on,),
        "due_on": (_row.due_on,),
        "number": (_row.number_key,),
        "customer": (*BY_CUSTOMER, _row.issued_on),
        "payable": tuple(_row["payable", "currency", "kind", "status"]),  # as in its index
    },
    day=_row.issued_on,
    amounts=(_row.payable.between(LOW, HIGH),),
    numbers=(_row.number_key, _row.legal_number_key),
    inside=(
        contains(_row.number_key, KEY),
        and_(_row.legal_number_key.is_not(None), contains(_row.legal_number_key, KEY)),
    ),
)
_is_credit, _stands = _row.kind.in_(spelled(*CREDIT_KINDS)), _row.status == ISSUED
_open = items.alias("open_items")
_open_debts = select(_open.c.document_id).where(
    mine(_open), _open.c.settled_on.is_(None), _open.c.role != Role.CREDIT.value
)
_overdue_debts = _open_debts.where(_open.c.due_on < bindparam("today", type_=Date))


def _has(debts: Any) -> Any:
    return debts.where(_open.c.document_id == _row.id).exists()


_BY_TAB = {
    "all": Narrowing(_row.status != UNDONE),
    "open": Narrowing(_has(_open_debts), _open_debts),
    "overdue": Narrowing(_has(_overdue_debts), _overdue_debts),
    "closed": Narrowing(~_has(_open_debts), by_set=_row.id.not_in(_open_debts)),
    "credit_notes": _INVOICES.rare(_is_credit),
    "cancelled": _INVOICES.rare(_row.status == spelled(CANCELLED)[0]),
}
_ALSO = {
    "closed": (Narrowing(and_(_stands, ~_is_credit)),),
    "credit_notes": (Narrowing(_stands),),
}
TABS = tuple(_BY_TAB)

_signed = case((~_stands, 0), (_is_credit, -_row.payable), else_=_row.payable)
_SUMS = select(_row.currency, func.count().label("rows"), total(_signed).label("amount")).group_by(
    _row.currency
)
_STILL_OPEN = (
    select(items.c.currency, total(lines.c.amount))
    .where(
        mine(items, lines),
        items.c.settled_on.is_(None),
        items.c.document_id == _row.id,
        lines.c.item_id == items.c.id,
    )
    .group_by(items.c.currency)
)


class Listed(NamedTuple):
    invoice: Row  # with `customer_name` and `customer_code`
    standing: standing.Standing


class Totals(NamedTuple):
    """By currency. Credit notes count negatively, and cancelled documents not at all."""

    rows: int
    payable: dict[str, int]
    open: dict[str, int]


def find(tx: Tx, chosen: Filter) -> Selection:
    return filters.selection(tx, _INVOICES, chosen, _BY_TAB[chosen.tab], *_ALSO.get(chosen.tab, ()))


def listed(found: Selection, window: Window) -> Iterator[Listed]:
    for batch in found.batches(window):
        standings = standing.of(found.tx, batch)
        yield from (Listed(invoice, standings[invoice.id]) for invoice in batch)


def latest(tx: Tx, chosen: Filter, most: int) -> Iterator[Listed]:
    return listed(find(tx, chosen), Window("issued_on", True, limit=most))


def totals(found: Selection) -> Totals:
    sums = found.sums(_SUMS)
    payable = {row.currency: row.amount for row in sums}
    return Totals(sum(row.rows for row in sums), payable, dict(found.sums(_STILL_OPEN)))
