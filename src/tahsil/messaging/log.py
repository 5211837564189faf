"""Reading what was sent."""

from datetime import timedelta
from functools import cache
from typing import Any

from sqlalchemy import and_, bindparam, func, select

from tahsil.customers.tables import customers
from tahsil.db.functions import among, in_set, spelled
from tahsil.db.paging import Pages
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.messaging.messages import FAILED, UNKNOWN
from tahsil.messaging.tables import messages

FEW_CUSTOMERS = 40  # the messages of more are found sooner by reading the list in order
_TROUBLE_SHOWN_FOR = timedelta(days=7)
_is_trouble = messages.c.state.in_(spelled(FAILED, UNKNOWN))
_named = select(messages, *customers.c["code", "name"]).outerjoin_from(
    messages, customers, and_(mine(customers), customers.c.id == messages.c.customer_id)
)
_RECENT_TROUBLE = Query(
    select(func.count()).where(
        mine(messages), _is_trouble, messages.c.created_at > bindparam("since")
    )
)
_LATEST_OF = Query(
    select(messages)
    .where(mine(messages), messages.c.customer_id == bindparam("customer"))
    .order_by(messages.c.id.desc())
    .limit(50)
)


def pages(trouble: bool = False, customer_ids: list[int] | None = None) -> Pages:
    """The messages in the order of their making. They take `customer_ids` as a parameter too."""
    are_few = None if customer_ids is None else len(customer_ids) <= FEW_CUSTOMERS
    return _pages(trouble, are_few)


@cache
def _pages(trouble: bool, are_few: bool | None) -> Pages:
    conditions: list[Any] = [mine(messages), *([_is_trouble] if trouble else [])]
    if are_few is not None:
        own = messages.alias("own")
        theirs = select(own.c.id).where(mine(own), among(own.c.customer_id, "customer_ids"))
        is_theirs = in_set(messages.c.customer_id, "customer_ids")
        conditions.append(messages.c.id.in_(theirs) if are_few else is_theirs)
    orders = {"created_at": messages.c.created_at} if trouble else {}
    return Pages(_named.where(*conditions), messages.c.id, **orders)


def latest_of(tx: Tx, customer_id: int) -> list[Row]:
    return tx.all(_LATEST_OF, customer=customer_id)


def count_recent_trouble(tx: Tx) -> int:
    return int(tx.scalar(_RECENT_TROUBLE, since=tx.now - _TROUBLE_SHOWN_FOR))
