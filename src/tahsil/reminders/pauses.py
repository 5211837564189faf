"""Pausing the reminders of a customer or of one invoice."""

from collections.abc import Iterable
from datetime import date

from sqlalchemy import bindparam, or_, select

from tahsil.core.days import require_plausible
from tahsil.core.errors import NotFound, Refusal
from tahsil.core.i18n import _
from tahsil.customers import service as customers
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import balances
from tahsil.reminders import policy
from tahsil.reminders.tables import pauses

# It takes the parameter `today`.
IS_RUNNING = (
    mine(pauses),
    pauses.c.ended_at.is_(None),
    or_(pauses.c.through.is_(None), pauses.c.through >= bindparam("today")),
)
_running = select(pauses).where(*IS_RUNNING)
_OF_CUSTOMERS = Query(_running.where(among(pauses.c.customer_id, "ids")))
_OF_INVOICES = Query(_running.where(among(pauses.c.invoice_id, "ids")))


def running(tx: Tx, customer_id: int) -> list[Row]:
    return sorted(tx.all(_OF_CUSTOMERS, ids=[customer_id], today=tx.today), key=lambda row: row.id)


def of_whole_accounts(tx: Tx, customer_ids: Iterable[int]) -> list[Row]:
    found = tx.all(_OF_CUSTOMERS, ids=customer_ids, today=tx.today)
    return [pause for pause in found if pause.invoice_id is None]


def of_invoices(tx: Tx, invoice_ids: Iterable[int]) -> list[Row]:
    return tx.all(_OF_INVOICES, ids=invoice_ids, today=tx.today)


def of(tx: Tx, customer_id: int) -> list[Row]:
    return tx.find_all(pauses, customer_id=customer_id)


def pause(
    tx: Tx,
    customer_id: int,
    *,
    invoice_id: int | None = None,
    through: date | None = None,
    reason: str = "",
) -> int:
    """Without `through`, it lasts until someone ends it."""
    customers.get(tx, customer_id)
    if invoice_id is not None and customer_id not in balances.customers_of(tx, invoice_id):
        raise NotFound(_("The record was not found."), field="invoice")
    if through:
        require_plausible(through, "through")
        if through < tx.today:
            raise Refusal(_("That day has passed."), field="through")
    facts = {"customer_id": customer_id, "invoice_id": invoice_id, "through": through}
    reason = policy.checked_note(reason, "reason")
    return tx.insert(pauses, reason=reason, author=tx.actor, created_at=tx.now, **facts)


def end(tx: Tx, id: int) -> None:
    if tx.get(pauses, id, lock=True).ended_at is None:
        tx.update(pauses, id, ended_at=tx.now)
