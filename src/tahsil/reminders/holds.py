"""The pauses, promises and disputes that are keeping reminders back, as one list."""

from datetime import date
from heapq import merge
from itertools import islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import Table, and_, select

from tahsil.customers.batches import NAMES
from tahsil.customers.tables import customers
from tahsil.db.paging import Pages
from tahsil.db.query import Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.tables import invoices
from tahsil.reminders import tables
from tahsil.reminders.pauses import IS_RUNNING
from tahsil.reminders.promises import OPEN


class Hold(NamedTuple):
    id: int
    kind: Literal["pause", "promise", "dispute"]
    customer_id: int
    customer_code: str
    customer_name: str
    invoice_id: int | None = None
    number: str | None = None
    amount: int | None = None
    through: date | None = None
    reason: str = ""


def _pages(table: Table, is_standing: Any, *own: Any) -> Pages:
    rows = select(table.c.id, table.c.customer_id, *NAMES, *own).join_from(
        table, customers, and_(mine(customers), customers.c.id == table.c.customer_id)
    )
    if "invoice_id" in table.c:
        rows = rows.add_columns(table.c.invoice_id, invoices.c.number).outerjoin(
            invoices, and_(mine(invoices), invoices.c.id == table.c.invoice_id)
        )
    return Pages(rows.where(mine(table), is_standing), table.c.id)


_pause, _promise, _dispute = tables.pauses.c, tables.promises.c, tables.disputes.c
_KINDS: dict[Any, Pages] = {
    "pause": _pages(tables.pauses, and_(*IS_RUNNING), _pause.through, _pause.reason),
    "promise": _pages(
        tables.promises,
        _promise.state == OPEN,
        _promise.lira.label("amount"),
        _promise.day.label("through"),
    ),
    "dispute": _pages(
        tables.disputes, _dispute.ended_at.is_(None), _dispute.amount, _dispute.reason
    ),
}


def _holds(kind: Any, rows: list[Row]) -> list[Hold]:
    return [Hold(kind=kind, **row._asdict()) for row in rows]


def after(tx: Tx, id: int, most: int) -> list[Hold]:
    """Oldest first."""
    kinds = (_holds(kind, own.after(tx, id, most, today=tx.today)) for kind, own in _KINDS.items())
    return list(islice(merge(*kinds), most))
