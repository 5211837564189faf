"""The lira value of a card payment in a foreign currency.

The payer cannot be asked for a rate, and a charged card cannot wait for one. So on a day without
a rate the payment is booked at the checkout's provisional one, and the company is asked.
"""

from datetime import date
from decimal import Decimal

from tahsil.cards import accounts, booking, conflicts
from tahsil.cards.conflicts import Contradiction
from tahsil.cards.tables import checkouts, receipts
from tahsil.cards.tables import conflicts as conflict_table
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.ledger import journal, kinds, reversing, settling
from tahsil.payments import service as payments
from tahsil.rates import service as rates


def at_rate_of(tx: Tx, checkout: Row, day: date) -> tuple[Row, bool]:
    """The checkout with the rate to book it at, and whether that is only provisional."""
    if checkout.currency == LIRA:
        return checkout, False
    if (rate := rates.rate_on(tx, checkout.currency, day)) is None:
        return checkout, True
    return _with_rate(tx, checkout, rate), False


def _with_rate(tx: Tx, checkout: Row, rate: Decimal) -> Row:
    tx.update(checkouts, checkout.id, rate=rate)
    return checkout._replace(rate=rate)


def ask_for_rate(tx: Tx, checkout: Row, day: date) -> None:
    conflicts.record(tx, checkout.id, Contradiction(conflicts.RATE, checkout.rate, day))


def give_rate(tx: Tx, checkout_id: int, rate: Decimal | None) -> None:
    """Book the payment again at `rate`, or at the one that its day has by now."""
    accounts.lock(tx, tx.get(checkouts, checkout_id).provider)
    checkout, receipt = tx.get(checkouts, checkout_id, lock=True), tx.get(receipts, checkout_id)
    asked = tx.find(conflict_table, checkout_id=checkout_id, fact=conflicts.RATE)
    if asked is None or asked.resolved_at:
        raise Conflict(_("This conflict is already closed."))
    payment = payments.get(tx, receipt.payment_id)
    rate = rates.require_rate(tx, checkout.currency, payment.paid_on, rate)
    if rate != checkout.rate:
        _book_again(tx, _with_rate(tx, checkout, rate), receipt, payment)
    conflicts.resolve(tx, asked.id, _("Valued at {rate}.", rate=conflicts.rate_text(rate)))


def _book_again(tx: Tx, checkout: Row, receipt: Row, payment: Row) -> None:
    sources = settling.sources_of(tx, payment.id)  # locks the customer
    if payment.reversed_on or settling.returnable(tx, payment.id) != payment.amount:
        raise Refusal(_("Some of this money has gone back, so its rate can no longer be changed."))
    payer, held = customers.kept(tx, payment.customer_id), settling.holding(tx, sources)
    if (held.customer_id, held.amount) != (payer.id, payment.amount):
        raise Refusal(_("Some of this money was moved to another customer. Reverse that first."))
    paid = payments.paid_by(tx, payment.id)
    payments.reverse(tx, payment.id, reason=_("Exchange rate"), undo=True)
    money = booking.money(checkout, checkout.amount, payment.paid_on, receipt.payment_key)
    money.note = payment.note
    id = booking.post_payment(tx, booking.payment(checkout, payer.id, money, receipt.charged, paid))
    tx.update(receipts, receipt.id, payment_id=id)
    identity = booking.fee_identity(checkout)
    if fee := journal.standing(tx, [identity]).get(identity):
        reversing.reverse(tx, fee.id, kind=kinds.UNDO)
        booking.post_fee(tx, checkout, identity, receipt.fee)
