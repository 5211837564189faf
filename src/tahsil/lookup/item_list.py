"""One customer's open debts and credits, a page at a time."""

from collections.abc import Iterator
from functools import cache

from sqlalchemy import bindparam, case, func, select

from tahsil.db.paging import batched, directed, windowed
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import balances
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Item
from tahsil.ledger.tables import items
from tahsil.lookup.paging import Window

_open = select(items.c.id).where(
    mine(items), items.c.settled_on.is_(None), items.c.customer_id == bindparam("customer_id")
)
_COUNT = Query(_open.with_only_columns(func.count()))
_ORDERS = {
    "number": (items.c.number,),
    "issued_on": (items.c.issued_on,),
    "due_on": (case((items.c.role == Role.CREDIT.value, 0), else_=1), items.c.due_on),
    "amount": (balances.OPEN_AMOUNT,),
}


def listed(tx: Tx, customer_id: int, window: Window) -> Iterator[Item]:
    for ids in batched(window.ids(tx, _page(*window[:2]), {"customer_id": customer_id})):
        found = balances.by_id(tx, ids)
        yield from (found[id] for id in ids)


def count(tx: Tx, customer_id: int) -> int:
    return int(tx.scalar(_COUNT, customer_id=customer_id))


@cache
def _page(sort: str, descending: bool) -> Query:
    return windowed(_open, *directed((*_ORDERS[sort], items.c.document_id, items.c.id), descending))
