"""Corrections that a person makes to what is owed, and taking them back."""

from datetime import date

from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.lengths import at_most
from tahsil.core.text import tidy
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.ledger import corrections, kinds, reversing, settling
from tahsil.ledger.tables import entries, items
from tahsil.payments import sharing
from tahsil.payments.by_hand import TEXT_LENGTH_MAX

OF_DEBTS = (kinds.WRITE_OFF, kinds.ROUNDING, kinds.DUE_DATE)
REVERSIBLE = (*OF_DEBTS, kinds.APPLICATION, kinds.REALLOCATION)


def write_off(
    tx: Tx, invoice_id: int, amount: int | None, day: date | None, reason: str, deductible: bool
) -> int:
    invoices.get(tx, invoice_id)
    if not (reason := checked_reason(reason)):
        raise Refusal(_("A write-off needs a reason."), field="reason")
    if day and day > tx.today:
        raise Refusal(_("A write-off cannot be dated ahead."), field="date")
    return corrections.write_off(
        tx, invoice_id, amount, day=day, reason=reason, deductible=deductible
    )


def change_due_date(tx: Tx, invoice_id: int, due_on: date, item_id: int | None, reason: str) -> int:
    invoices.get(tx, invoice_id)
    if item_id is not None:
        tx.get(items, item_id)
    return corrections.change_due_date(
        tx, invoice_id, due_on, item_id=item_id, reason=checked_reason(reason)
    )


def round_off(tx: Tx, document_id: int) -> int:
    return corrections.round_off(tx, sharing.document(tx, document_id).id)


def apply_credit(
    tx: Tx, customer_id: int, invoice_id: int | None = None, source_id: int | None = None
) -> list[int]:
    customers.get(tx, customer_id)
    for id in (invoice_id, source_id):
        if id is not None:
            sharing.document(tx, id)
    choice = None if invoice_id is None else [invoice_id]
    if not (ids := settling.apply_credit(tx, customer_id, choice=choice, source_id=source_id)):
        raise Refusal(_("There is no credit with an open invoice in its currency."))
    return ids


def reverse(tx: Tx, entry_id: int) -> int:
    entry = tx.get(entries, entry_id)
    if entry.kind not in REVERSIBLE:
        raise Refusal(_("This entry is reversed from its own page."))
    return reversing.reverse(tx, entry_id).id


def checked_reason(text: str) -> str:
    return tidy(at_most(TEXT_LENGTH_MAX, text, "reason"))
