"""Everything that the page of one payment or refund shows."""

from typing import Any

from tahsil.companies.tables import bank_accounts
from tahsil.core.days import format_day
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, kinds
from tahsil.ledger.corrections import can_round_off
from tahsil.lookup import payment_list
from tahsil.payments import by_hand, methods, service
from tahsil.web.office import documents, history, money_forms


def context(tx: Tx, payment_id: int) -> dict[str, Any]:
    payment = service.get(tx, payment_id)
    customer = customers.kept(tx, payment.customer_id)
    [listed] = payment_list.with_allocations(tx, [payment])
    is_cash_in = payment.method == methods.CASH and listed.signed > 0 and not payment.reversed_on
    debts = balances.open_in(tx, customer.id, payment.currency)
    return {
        "payment": payment,
        "customer": customer,
        "kind": kinds.label(payment.kind),
        "method": documents.method_of(payment),
        "signed": listed.signed,
        "paid": listed.paid,
        "credit": listed.credit,
        "returnable": listed.credit + sum(part.amount for part in listed.paid),
        "can_round": can_round_off(tx, balances.of_documents(tx, [payment_id])),
        "can_apply": bool(listed.credit and next(debts, None)),
        "is_by_hand": by_hand.is_by_hand(payment),
        "has_receipt": payment.kind in (*service.MONEY_IN, kinds.REFUND),
        "elsewhere": _elsewhere(payment),
        "cash_warning": is_cash_in and by_hand.cash_warning(tx, customer.id, payment.paid_on),
        "facts": _facts(tx, payment),
        "moments": history.of_payment(tx, payment),
        **money_forms.options(tx),
    }


def _elsewhere(payment: Row) -> tuple[str, str] | None:
    """The page that knows more of where this money came from."""
    if payment.method == methods.CARD:
        return _("Card details"), f"/cards/of-payment/{payment.original_id or payment.id}"
    if payment.method in (methods.CHEQUE, methods.NOTE):
        return _("See it in the portfolio"), f"/cheques/{payment.original_id or payment.id}"
    return None


def _facts(tx: Tx, payment: Row) -> list[tuple[str, str | None]]:
    is_banked = payment.method == methods.TRANSFER and (payment.detail or "").isdigit()
    account = tx.find(bank_accounts, id=int(payment.detail)) if is_banked else None
    facts = [
        (_("Date"), format_day(payment.paid_on)),
        (_("Bank account"), account and account.name),
        (_("Receipt number"), payment.receipt_number),
        (_("payment|Reference"), payment.reference),
        (_("Note"), payment.note),
    ]
    if payment.paid_in != payment.currency:
        facts.append((_("Counted as"), format_money(payment.amount, payment.currency)))
    elif payment.currency != LIRA:
        facts.append((_("Value in lira"), format_money(payment.lira)))
    return facts
