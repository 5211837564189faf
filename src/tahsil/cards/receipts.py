"""The durable receipt. The webhook, the payer's return and the poll all end in `receive_many`."""

from collections.abc import Sequence
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from tahsil.cards import accounts, booking, conflicts, returns, valuing
from tahsil.cards.conflicts import Contradiction
from tahsil.cards.providers.base import Evidence, Notification, Status
from tahsil.cards.tables import checkouts, events, receipts
from tahsil.core.days import day_of
from tahsil.core.errors import Conflict
from tahsil.customers import service as customers
from tahsil.customers.tables import customers as customer_table
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import journal
from tahsil.payments import service as payments
from tahsil.payments.service import Incoming

WEBHOOK, RETURN, POLL = "webhook", "return", "poll"

_merged_into = select(customer_table.c.merged_into_id).where(
    mine(customer_table), customer_table.c.id == checkouts.c.customer_id
)
_DECIDING = ("id", "customer_id", "invoice_ids", "description", "provider", "amount", "currency")
_LOCK = Query(
    select(
        *(checkouts.c[name] for name in (*_DECIDING, "rate", "state", "expires_at")),
        _merged_into.scalar_subquery().label("merged_into_id"),
    )
    .where(mine(checkouts), among(checkouts.c.id, "ids"))
    .where(checkouts.c.provider == bindparam("name"))
    .order_by(checkouts.c.id)
    .with_for_update(key_share=True)
)
_RECEIPTS = Query(select(receipts).where(mine(receipts), among(receipts.c.id, "ids")))


class Outcome(StrEnum):
    RECORDED = "recorded"
    KNOWN = "known"  # its receipt was there already
    UNPAID = "unpaid"
    FOREIGN = "foreign"  # not a checkout of this company at this provider
    CONFLICT = "conflict"


_STORE_NO_EVENT = Outcome.FOREIGN, Outcome.CONFLICT


class News(NamedTuple):
    checkout_id: int
    evidence: Evidence
    source: str
    notification: Notification | None = None


class _Sale(NamedTuple):
    news: News
    checkout: Row
    payment: Incoming
    lacks_rate: bool


def receive(
    tx: Tx,
    provider: str,
    checkout_id: int,
    evidence: Evidence,
    source: str,
    notification: Notification | None = None,
) -> Outcome:
    return receive_many(tx, provider, [News(checkout_id, evidence, source, notification)])[0]


def receive_many(tx: Tx, provider: str, arrived: Sequence[News]) -> list[Outcome]:
    """Compare each piece of evidence with its checkout and receipt, and record whatever is new.

    A conflict is an outcome and not an exception, because its record must be committed. If several
    are refused together, roll back and give them one at a time.
    """
    if accounts.PROVIDERS[provider].notifies_returns:
        accounts.lock(tx, provider)
    outcomes: dict[int, Outcome] = {}
    while len(outcomes) < len(arrived):
        # Later news of the same checkout waits for the next round.
        places: dict[int, int] = {}
        for place, news in enumerate(arrived):
            if place not in outcomes:
                places.setdefault(news.checkout_id, place)
        decided = _receive_distinct(tx, provider, [arrived[place] for place in places.values()])
        outcomes |= {places[id]: outcome for id, outcome in decided.items()}
    return [outcomes[place] for place in range(len(arrived))]


def _receive_distinct(tx: Tx, provider: str, arrived: Sequence[News]) -> dict[int, Outcome]:
    ids = [news.checkout_id for news in arrived]
    locked = {row.id: row for row in tx.all(_LOCK, ids=ids, name=provider)}
    # On PostgreSQL, the loser of a race sees the winner's receipt only after the lock.
    stored = {row.id: row for row in tx.all(_RECEIPTS, ids=ids)}
    outcomes, sales = dict.fromkeys(ids, Outcome.FOREIGN), []
    for news in arrived:
        if checkout := locked.get(news.checkout_id):
            outcomes[checkout.id] = _judge(tx, checkout, stored.get(checkout.id), news)
            if outcomes[checkout.id] == Outcome.RECORDED:
                sales.append(_sale(tx, checkout, news))
    if sales and (found := _record(tx, sales)):
        conflicts.record(tx, sales[0].checkout.id, found)
        outcomes[sales[0].checkout.id] = Outcome.CONFLICT
    heard = [
        _event(tx, provider, news.notification, news.checkout_id)
        for news in arrived
        if news.notification and outcomes[news.checkout_id] not in _STORE_NO_EVENT
    ]
    tx.insert_many_if_new(events, heard)
    for id in ids if accounts.PROVIDERS[provider].notifies_returns else ():
        if outcomes[id] == Outcome.RECORDED:
            returns.book_waiting(tx, id)
    return outcomes


def _judge(tx: Tx, checkout: Row, receipt: Row | None, news: News) -> Outcome:
    """It does all that follows, except for a new payment, which is left to the caller."""
    claim = news.notification.claim if news.notification else None
    if found := _contradiction(checkout, receipt, news.evidence, claim):
        conflicts.record(tx, checkout.id, found)
        return Outcome.CONFLICT
    if receipt:
        _complete(tx, checkout, receipt, news.evidence)
        return Outcome.KNOWN
    if news.evidence.status != Status.PAID:
        _note_unpaid(tx, checkout, news.evidence, is_claim=news.evidence is claim)
        return Outcome.UNPAID
    return Outcome.RECORDED


def store_event(tx: Tx, provider: str, notification: Notification) -> None:
    """One that names no checkout, such as a refund's."""
    tx.insert_if_new(events, **_event(tx, provider, notification, None))


def _event(
    tx: Tx, provider: str, notification: Notification, checkout_id: int | None
) -> dict[str, Any]:
    return {
        "provider": provider,
        "key": notification.event_key,
        "type": notification.event_type,
        "checkout_id": checkout_id,
        "charge_key": notification.returns[0].charge_key if notification.returns else None,
        "received_at": tx.now,
    }


def _contradiction(
    checkout: Row, receipt: Row | None, evidence: Evidence, claim: Evidence | None
) -> Contradiction | None:
    found = conflicts.compare(checkout, receipt, evidence)
    if found or evidence is claim:
        return found
    # From here `evidence` is a lookup. A failure is old news in a notification, but not there.
    if receipt and evidence.status == Status.FAILED:
        return Contradiction("status", Status.PAID, evidence.status)
    if claim is None:
        return None
    keys = evidence.payment_key, claim.payment_key
    if claim.status == Status.PAID and all(keys) and keys[0] != keys[1]:
        return Contradiction("payment", *keys)
    return conflicts.compare(checkout, receipt, claim)


def _sale(tx: Tx, checkout: Row, news: News) -> _Sale:
    paid = news.evidence
    if paid.payment_key is None or paid.charged is None:
        raise ValueError("evidence of a payment names it and its total")
    day = _day_paid(tx, checkout)
    checkout, lacks_rate = valuing.at_rate_of(tx, checkout, day)
    money = booking.money(checkout, checkout.amount, day, paid.payment_key)
    money.note = f"{accounts.PROVIDERS[checkout.provider].title} {paid.card}".strip()
    payer_id = _payer_id(tx, checkout)
    payment = booking.payment(checkout, payer_id, money, paid.charged, checkout.invoice_ids)
    return _Sale(news, checkout, payment, lacks_rate)


def _record(tx: Tx, sales: Sequence[_Sale]) -> Contradiction | None:
    """Only a sale that comes alone can be found to reuse another checkout's payment."""
    journal.lock_customers(tx, [sale.payment.customer_id for sale in sales], are_known=True)
    if len(sales) > 1:
        payment_ids = payments.record_many(tx, [sale.payment for sale in sales])
    else:
        try:
            payment_ids = [booking.post_payment(tx, sales[0].payment)]
        except Conflict:
            key = sales[0].news.evidence.payment_key
            owner = tx.find(receipts, provider=sales[0].checkout.provider, payment_key=key)
            if owner is None:
                raise
            return Contradiction("reused", owner.id, key)
    rows = [_receipt(tx, sale, id) for sale, id in zip(sales, payment_ids, strict=True)]
    tx.insert_many(receipts, rows)
    for news, checkout, payment, lacks_rate in sales:
        if news.evidence.fee:
            booking.post_fee(tx, checkout, booking.fee_identity(checkout), news.evidence.fee)
        if lacks_rate:
            valuing.ask_for_rate(tx, checkout, payment.money.day)
    return None


def _receipt(tx: Tx, sale: _Sale, payment_id: int) -> dict[str, Any]:
    paid = sale.news.evidence
    return {
        "id": sale.checkout.id,
        "provider": sale.checkout.provider,
        "payment_key": paid.payment_key,
        "charge_key": None if paid.charge_key == paid.payment_key else paid.charge_key,
        "payment_id": payment_id,
        "charged": paid.charged,
        "instalments": paid.instalments,
        "fee": paid.fee,
        "card": paid.card,
        "source": sale.news.source,
        "received_at": tx.now,
    }


def _day_paid(tx: Tx, checkout: Row) -> date:
    """News may come days late, but the card was charged while the provider's page was open."""
    is_late = checkout.expires_at and checkout.expires_at < tx.now
    return day_of(checkout.expires_at) if is_late else tx.today


def _payer_id(tx: Tx, checkout: Row) -> int:
    if checkout.merged_into_id:
        return int(customers.kept(tx, checkout.customer_id).id)
    return int(checkout.customer_id)


def _complete(tx: Tx, checkout: Row, receipt: Row, evidence: Evidence) -> None:
    """A later lookup may know the fee and the card, which the first news did not."""
    if evidence.status != Status.PAID:
        return
    learnt = {
        name: value
        for name in ("fee", "instalments", "card")
        if getattr(receipt, name) in (None, "")
        and (value := getattr(evidence, name)) not in (None, "")
    }
    if learnt:
        tx.update(receipts, receipt.id, **learnt)
        booking.post_fee(tx, checkout, booking.fee_identity(checkout), learnt.get("fee", 0))


def _note_unpaid(tx: Tx, checkout: Row, evidence: Evidence, *, is_claim: bool) -> None:
    # Notifications come in any order, so only a lookup may end a fraud review.
    is_stale = is_claim and checkout.state == Status.HELD
    if evidence.status in (Status.HELD, Status.FAILED) and not is_stale:
        reason = {"reason": evidence.reason} if evidence.reason else {}
        tx.update(checkouts, checkout.id, state=evidence.status.value, **reason)
