"""Cheques and notes, which close invoices before they are money. Each shares its payment's id."""

from datetime import date

from sqlalchemy import and_, select

from tahsil.cheques import portfolio
from tahsil.cheques.states import HELD
from tahsil.cheques.tables import cheques
from tahsil.db.functions import total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.reports.journal_sql import CUSTOMER

_UNCLEARED = and_(mine(cheques), portfolio.UNCLEARED_AS_OF)
_OF_CUSTOMER = Query(
    select(cheques.c.customer_id, total(cheques.c.lira))
    .where(_UNCLEARED, cheques.c.customer_id == CUSTOMER)
    .group_by(cheques.c.customer_id)
)
_HELD = Query(
    select(*cheques.c["maturity", "present_by", "customer_id"], total(cheques.c.lira))
    .where(mine(cheques), portfolio.in_states(*HELD))
    .group_by(*cheques.c["maturity", "present_by", "customer_id"])
)
# Takes the parameter `as_of`.
IDS = select(cheques.c.id).where(_UNCLEARED)


def by_customer(tx: Tx, as_of: date, customer_id: int | None = None) -> dict[int, int]:
    if customer_id is None:
        return portfolio.uncleared_by_customer(tx, as_of)
    return dict(tx.all(_OF_CUSTOMER, as_of=as_of, customer=customer_id))


def maturities(tx: Tx) -> list[tuple[date, int, int]]:
    """(day, kuruş, customer id) of those whose money will come to the company.

    One that has matured is not late until its time to present has run out.
    """
    return [
        (tx.today if maturity < tx.today <= present_by else maturity, lira, customer_id)
        for maturity, present_by, customer_id, lira in tx.all(_HELD)
    ]
