"""Disputes. The amount stays in the balance and the aging, and leaves the reminders."""

from collections import Counter
from collections.abc import Collection, Iterable

from sqlalchemy import bindparam, func, select

from tahsil.core.errors import Conflict, NotFound, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import share
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, corrections
from tahsil.reminders import policy, tasks
from tahsil.reminders.tables import disputes

RETURNED, DISCOUNTED, REJECTED, WITHDRAWN = "returned", "discounted", "rejected", "withdrawn"
OUTCOMES = {
    RETURNED: N_("dispute|Goods were returned"),
    DISCOUNTED: N_("dispute|A discount was given"),
    REJECTED: N_("dispute|Rejected"),
    WITHDRAWN: N_("dispute|The customer withdrew it"),
}

_open = select(disputes).where(mine(disputes), disputes.c.ended_at.is_(None))
_OPEN = Query(_open.order_by(disputes.c.id))
_OPEN_OF = Query(_open.where(disputes.c.customer_id == bindparam("customer")))
_MARK = Query(_open.with_only_columns(func.count(), func.max(disputes.c.id)))
_OF_INVOICES = Query(_open.where(among(disputes.c.invoice_id, "ids")))


def of(tx: Tx, customer_id: int) -> list[Row]:
    return tx.find_all(disputes, customer_id=customer_id)


def every_open(tx: Tx, customer_id: int | None = None) -> list[Row]:
    return tx.all(_OPEN) if customer_id is None else tx.all(_OPEN_OF, customer=customer_id)


def open_dispute(
    tx: Tx, invoice_id: int, reason: str, amount: int | None = None, owner: str = ""
) -> int:
    """Without an `amount`, all that is open of the invoice is disputed."""
    from tahsil.messaging import webhooks  # every payment loads this module, and needs no HTTP

    parts = corrections.open_parts(tx, invoice_id)
    amount = sum(part for _item, part in corrections.take(parts, amount))
    customer_id, number = parts[0].customer_id, parts[0].number
    if not (reason := policy.checked_note(reason, "reason")):
        raise Refusal(_("Say what is wrong with the invoice."), field="reason")
    is_payers = tx.actor == policy.PAYER
    for earlier in of(tx, customer_id):
        if earlier.invoice_id == invoice_id and earlier.ended_at is None:
            raise Conflict(_("{number} is already disputed.", number=number))
        if earlier.invoice_id == invoice_id and is_payers:
            raise Conflict(_("We have answered a dispute of this invoice before. Please call us."))
    owner = policy.checked_note(owner, "owner")
    facts = {"customer_id": customer_id, "invoice_id": invoice_id, "amount": amount}
    id = tx.insert(
        disputes, reason=reason, owner=owner, author=tx.actor, created_at=tx.now, **facts
    )
    if is_payers:
        tasks.open_task(tx, customer_id, tasks.DISPUTE, f"{number}: {reason}")
    about = {"id": str(id), "invoice": number, "amount": amount, "reason": reason}
    webhooks.publish(tx, "dispute.opened", customer_id, **about)
    return id


def disputable(tx: Tx, customer_id: int, only_invoice_id: int | None) -> dict[int, str]:
    """The numbers, by id, of the invoices that a payer's link lets them dispute."""
    disputed = by_invoice(tx, customer_id)
    if only_invoice_id is None:
        debts = balances.open_items(tx, customer_id)
    else:
        debts = balances.of_documents(tx, [only_invoice_id])
    return {
        item.document_id: item.number
        for item in debts
        if item.amount and item.customer_id == customer_id
        if not item.is_credit and item.document_id not in disputed
    }


def open_as_payer(
    tx: Tx, allowed: Collection[int], invoice_id: int | None, reason: str, amount: int | None
) -> int:
    if invoice_id is None or invoice_id not in allowed:
        raise NotFound(_("The record was not found."), field="invoice_id")
    return open_dispute(tx, invoice_id, reason, amount)


def end(tx: Tx, id: int, outcome: str) -> None:
    if outcome not in OUTCOMES:
        raise Refusal(_("Choose how the dispute ended."), field="outcome")
    if (dispute := tx.get(disputes, id, lock=True)).ended_at:
        raise Conflict(_("This dispute has already ended."))
    tx.update(disputes, id, outcome=outcome, ended_at=tx.now)
    reasons = [task.reason for task in tasks.open_of(tx, dispute.customer_id)]
    if tasks.DISPUTE in reasons and not every_open(tx, dispute.customer_id):
        tasks.close(tx, dispute.customer_id)


def by_invoice(tx: Tx, customer_id: int | None = None) -> dict[int, int]:
    return {dispute.invoice_id: dispute.amount for dispute in every_open(tx, customer_id)}


def mark_of(tx: Tx) -> object:
    return tuple(tx.all(_MARK)[0])


def of_invoices(tx: Tx, invoice_ids: Iterable[int]) -> dict[int, int]:
    return {row.invoice_id: row.amount for row in tx.all(_OF_INVOICES, ids=invoice_ids)}


def lira_by_customer(tx: Tx) -> dict[int, int]:
    left, totals = by_invoice(tx), Counter[int]()
    for item in balances.of_documents(tx, left):
        if part := min(left[item.document_id], item.amount):
            left[item.document_id] -= part
            totals[item.customer_id] += share(item.lira, part, item.amount)
    return totals
