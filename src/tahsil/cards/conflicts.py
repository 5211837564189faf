"""Authentic facts that contradict what is stored. They change nothing, and wait for a person."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import and_, func, select

from tahsil.cards.providers.base import Evidence, Sale, Status
from tahsil.cards.tables import checkouts, conflicts
from tahsil.companies import audit
from tahsil.core.days import format_day
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import format_money, format_number
from tahsil.core.text import tidy
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

RATE = "rate"  # no contradiction: the payment is booked, and its rate is asked for
LABELS = {
    RATE: N_("This payment was made on a day without an exchange rate."),
    "reference": N_("The provider names another order."),
    "currency": N_("The payment is in another currency."),
    "amount": N_("The payment is for another amount."),
    "charged": N_("The card was charged another amount."),
    "payment": N_("The provider names another payment."),
    "reused": N_("This payment already belongs to another order."),
    "status": N_("The provider now says that this was not paid."),
    "return": N_("More is going back to the card than is left of the payment."),
    "unknown": N_("This payment was made after the restored backup was taken. Record it by hand."),
}
_AMOUNTS = ("amount", "charged", "return")

_open = (mine(conflicts), conflicts.c.resolved_at.is_(None))
_COUNT = Query(select(func.count()).where(*_open))
_OPEN = Query(
    select(conflicts, checkouts.c.customer_id, checkouts.c.provider, checkouts.c.currency)
    .outerjoin(checkouts, and_(mine(checkouts), checkouts.c.id == conflicts.c.checkout_id))
    .where(*_open)
    .order_by(conflicts.c.id.desc())
    .limit(500)
)


class Contradiction(NamedTuple):
    fact: str
    ours: object
    theirs: object


def compare(checkout: Row, receipt: Row | None, evidence: Evidence) -> Contradiction | None:
    """Only what the provider vouches for is compared, and only once it says that money moved."""
    if evidence.status not in (Status.PAID, Status.HELD):
        return None
    pairs = [
        ("reference", str(checkout.id), evidence.reference),
        ("currency", checkout.currency, evidence.currency),
        ("amount", checkout.amount, evidence.amount),
    ]
    if receipt:
        pairs.append(("payment", receipt.payment_key, evidence.payment_key))
        pairs.append(("charged", receipt.charged, evidence.charged))
    for fact, ours, theirs in pairs:
        if theirs is not None and theirs != ours:
            return Contradiction(fact, ours, theirs)
    # Instalments may cost the payer more, but nothing explains less.
    if evidence.charged is not None and evidence.charged < checkout.amount:
        return Contradiction("charged", checkout.amount, evidence.charged)
    return None


def record(tx: Tx, checkout_id: int | None, found: Contradiction) -> None:
    tx.insert_if_new(
        conflicts,
        id=new_id(),
        checkout_id=checkout_id,
        fact=found.fact,
        ours=str(found.ours),
        theirs=str(found.theirs)[:255],
        created_at=tx.now,
    )


def record_unknown(tx: Tx, provider_title: str, sale: Sale, day: date) -> None:
    """A payment on a checkout that this copy of the books has never seen."""
    if not tx.find(conflicts, fact="unknown", ours=sale.reference):
        facts = provider_title, format_day(day), format_money(sale.amount, sale.currency)
        record(tx, None, Contradiction("unknown", sale.reference, " · ".join(facts)))


def describe(row: Row, currency: str) -> tuple[str, str, str]:
    """What is wrong, what Tahsil has, and what the provider says."""
    sides = row.ours, row.theirs
    if row.fact in _AMOUNTS:
        sides = format_money(int(row.ours), currency), format_money(int(row.theirs), currency)
    elif row.fact == RATE:
        sides = rate_text(Decimal(row.ours)), format_day(date.fromisoformat(row.theirs))
    elif row.fact == "status":
        sides = _("Paid"), _("card|Failed")
    return _(LABELS[row.fact]), *sides


def rate_text(rate: Decimal) -> str:
    return format_number(rate, 4)


def waiting(tx: Tx) -> list[Row]:
    return tx.all(_OPEN)


def count_waiting(tx: Tx) -> int:
    return int(tx.scalar(_COUNT))


def resolve(tx: Tx, id: int, resolution: str) -> None:
    if tx.get(conflicts, id, lock=True).resolved_at:
        raise Conflict(_("This conflict is already closed."))
    if not tidy(resolution):
        raise Refusal(_("Say what you found out."), field="resolution")
    tx.update(conflicts, id, resolved_at=tx.now, resolution=tidy(resolution))
    audit.record(tx, N_("Card conflict closed"), id, reason=tidy(resolution))
