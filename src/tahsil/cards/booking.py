"""The journal's side of a card payment: the money, its surcharge and the provider's fee."""

from dataclasses import replace
from datetime import date

from tahsil.core.errors import Conflict, Refusal, Unavailable
from tahsil.core.money import to_lira
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.ledger import journal, settling
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Line, Posting
from tahsil.payments import methods
from tahsil.payments import service as payments
from tahsil.payments.service import Incoming, Money

FEE = "card_fee"
SURCHARGE_RETURN = "card_surcharge_return"


def money(checkout: Row, amount: int, day: date, reference: str) -> Money:
    return Money(
        amount,
        day,
        methods.CARD,
        checkout.provider,
        checkout.currency,
        checkout.rate,
        reference=reference,
        external=True,
    )


def into_transit(checkout: Row, other_side: Role, amount: int) -> list[Line]:
    """Raise account 108 by `amount`, or lower it if that is negative."""
    if not amount:
        return []
    lira, currency = to_lira(amount, checkout.currency, checkout.rate), checkout.currency
    return [
        Line(Role.CARDS, checkout.provider, lira, currency, amount),
        Line(other_side, checkout.provider, -lira, currency, -amount),
    ]


def payment(
    checkout: Row, customer_id: int, paid: Money, charged: int, choice: settling.Choice
) -> Incoming:
    surcharge = into_transit(checkout, Role.SURCHARGE, charged - checkout.amount)
    identity = f"card:{checkout.provider}:{paid.reference}"
    return Incoming(customer_id, paid, choice, identity, more_lines=surcharge)


def post_payment(tx: Tx, incoming: Incoming) -> int:
    try:
        return payments.record_once(tx, incoming)
    except (Conflict, Unavailable):
        raise
    except Refusal:
        # The invoice has gone to another customer. The card was charged, so this is credit.
        return payments.record_once(tx, replace(incoming, invoices=[]))


def fee_identity(checkout: Row) -> str:
    return f"card-fee:{checkout.id}"


def post_fee(tx: Tx, checkout: Row, identity: str, fee: int) -> None:
    """A negative fee is one that the provider gave back."""
    if fee:
        _post(tx, FEE, identity, into_transit(checkout, Role.COMMISSION, -fee), checkout)


def post_surcharge_return(tx: Tx, checkout: Row, identity: str, amount: int) -> int:
    lines = into_transit(checkout, Role.SURCHARGE, -amount)
    return _post(tx, SURCHARGE_RETURN, identity, lines, checkout)


def _post(tx: Tx, kind: str, identity: str, lines: list[Line], checkout: Row) -> int:
    posting = Posting(
        kind, identity, tx.today, lines, external=True, memo=checkout.description, others=lines
    )
    journal.post(tx, posting)
    return posting.id
