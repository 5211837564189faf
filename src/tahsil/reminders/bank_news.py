"""Money that may have come in without being in the ledger yet. Nobody is chased for that."""

from collections.abc import Collection
from datetime import date

from sqlalchemy import exists, select

from tahsil.banking import overview
from tahsil.cards.tables import checkouts, receipts
from tahsil.db.functions import among
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.messaging import hours
from tahsil.reminders import policy

FRESH_FOR_WORKING_DAYS = 2

_IN_FRAUD_REVIEW = Query(
    select(checkouts.c.customer_id).where(
        mine(checkouts),
        among(checkouts.c.customer_id, "ids"),
        checkouts.c.poll_at.is_not(None),
        checkouts.c.state == "held",
        ~exists().where(mine(receipts), receipts.c.id == checkouts.c.id),
    )
)


def likely_payers(tx: Tx, customer_ids: Collection[int]) -> set[int]:
    """Those with a bank line in the review queue, or a card payment that the provider holds."""
    held = {row.customer_id for row in tx.all(_IN_FRAUD_REVIEW, ids=customer_ids)}
    return held | overview.customers_likely_paid(tx, customer_ids)


def stale_statement(tx: Tx) -> date | None:
    """The day of the last statement, if reminders are waiting for a newer one."""
    last = overview.last_statement_day(tx)
    if last is None or policy.current(tx).released_on == tx.today:
        return None
    age = hours.calendar(tx).working_days_between(last, tx.today)
    return last if age > FRESH_FOR_WORKING_DAYS else None
