"""What a customer owes today, in lira, for the call list and for promises."""

from collections.abc import Iterable
from datetime import date

from sqlalchemy import and_, bindparam, case, select

from tahsil.db.functions import among, count_up_to, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines

_is_due = items.c.due_on <= bindparam("today")
_is_debt = items.c.role == Role.RECEIVABLE.value
_OWING = Query(
    select(
        items.c.customer_id,
        total(lines.c.lira).label("balance"),
        total(case((_is_due | ~_is_debt, lines.c.lira))).label("due"),
    )
    .join_from(items, lines, and_(mine(lines), lines.c.item_id == items.c.id))
    .where(
        mine(items),
        items.c.settled_on.is_(None),
        among(items.c.customer_id, "ids"),
        items.c.role != Role.DOUBTFUL.value,
    )
    .group_by(items.c.customer_id)
)
MANY_DEBTS = 200
_DEBT_COUNT = Query(
    count_up_to(
        select(items.c.id).where(
            mine(items),
            items.c.settled_on.is_(None),
            items.c.customer_id == bindparam("id"),
            _is_debt,
        ),
        MANY_DEBTS,
    )
)


def has_many_debts(tx: Tx, customer_id: int) -> bool:
    """Too many to plan for on the way to drawing another page."""
    return bool(tx.scalar(_DEBT_COUNT, id=customer_id) == MANY_DEBTS)


def of(tx: Tx, customer_ids: Iterable[int], day: date | None = None) -> dict[int, Row]:
    """`balance` and `due` are net of credit. A customer with nothing open is left out."""
    rows = tx.all(_OWING, ids=customer_ids, today=day or tx.today)
    return {row.customer_id: row for row in rows}


def due(tx: Tx, customer_id: int, day: date | None = None) -> int:
    row = of(tx, [customer_id], day).get(customer_id)
    return max(row.due, 0) if row else 0


def balance(tx: Tx, customer_id: int) -> int:
    row = of(tx, [customer_id]).get(customer_id)
    return max(row.balance, 0) if row else 0
