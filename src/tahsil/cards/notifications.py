"""A provider's webhook. It gets its success reply only after the receipt is durably committed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import structlog
from sqlalchemy import bindparam, select

from tahsil.cards import accounts, receipts, returns
from tahsil.cards.accounts import Account
from tahsil.cards.providers import wire
from tahsil.cards.providers.base import (
    BadNotification,
    Evidence,
    Notification,
    PaymentProvider,
    ProviderRefused,
    Status,
)
from tahsil.cards.reading import read
from tahsil.cards.receipts import Outcome
from tahsil.cards.tables import checkouts, events, provider_accounts
from tahsil.cards.tables import receipts as receipt_table
from tahsil.core.errors import Conflict, NotFound, Refusal, Unavailable
from tahsil.core.i18n import _
from tahsil.db.gathering import Gatherer
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.db.writer import Writer

BODY_BYTES_MAX = 256 * 1024
_ACCOUNTS_KEPT = 10_000
_REVISION = Query(
    select(provider_accounts.c.revision).where(
        mine(provider_accounts), provider_accounts.c.provider == bindparam("name")
    )
)
# Decrypted accounts. A stale one is harmless: each transaction checks the revision.
_accounts: dict[tuple[int, str], Account] = {}

log = structlog.get_logger()


class ReceiptUnavailable(Unavailable):
    code = "receipt_unavailable"


class _UnknownAddress(NotFound):
    pass


class _CredentialsChanged(Exception):
    pass


class _Arrival(NamedTuple):
    account: Account
    notification: Notification
    evidence: Evidence | None


async def accept(
    writer: Writer, company_id: int, name: str, headers: Mapping[str, str], body: bytes | None
) -> bytes:
    """The body of the success reply. Any other answer is raised as a refusal."""
    if body is None or len(body) > BODY_BYTES_MAX:
        raise wire.malformed()
    try:
        outcome = await _with_current_account(writer, company_id, name, headers, body)
    except (BadNotification, _UnknownAddress):
        raise
    except Exception as error:
        reason = error.message if isinstance(error, Unavailable | ProviderRefused) else None
        log.warning("receipt.unavailable", provider=name, reason=reason, exc_info=not reason)
        message = _("The payment could not be recorded just now. Send the notification again.")
        raise ReceiptUnavailable(message) from error
    if outcome == Outcome.CONFLICT:
        raise Conflict(_("The notification contradicts the stored payment."))
    return accounts.PROVIDERS[name].acknowledgement


async def _with_current_account(
    writer: Writer, company_id: int, name: str, headers: Mapping[str, str], body: bytes
) -> Outcome:
    if remembered := _accounts.get((company_id, name)):
        try:
            return await _handle(writer, remembered, headers, body)
        except (BadNotification, _CredentialsChanged):
            pass  # It may be signed with credentials that were saved a moment ago.
    try:
        account = await read(writer, company_id, lambda tx: accounts.load(tx, name))
    except NotFound as error:
        raise _UnknownAddress(_("The record was not found.")) from error
    if len(_accounts) >= _ACCOUNTS_KEPT:
        _accounts.clear()
    _accounts[company_id, name] = account
    return await _handle(writer, account, headers, body)


async def _handle(
    writer: Writer, account: Account, headers: Mapping[str, str], body: bytes
) -> Outcome:
    provider = account.connect(writer)
    notification = provider.read_notification(headers, body, writer.database.clock())
    evidence = claim = notification.claim
    if claim and claim.status == Status.PAID and not provider.notification_is_proof:
        evidence = await _look_up(writer, account, provider, notification)
    arrival = _Arrival(account, notification, evidence)
    return await _storing.run(writer, account.company_id, provider.title, arrival)


async def _look_up(
    writer: Writer, account: Account, provider: PaymentProvider, notification: Notification
) -> Evidence:
    def stored(tx: Tx) -> tuple[Row | None, bool]:
        if tx.scalar(_REVISION, name=account.provider) != account.revision:
            raise _CredentialsChanged
        id = _checkout_id(tx, account.provider, notification)
        event = tx.find(events, provider=account.provider, key=notification.event_key)
        is_repeat = bool(event and tx.find(receipt_table, id=id))
        return tx.find(checkouts, id=id, provider=account.provider), is_repeat

    checkout, is_repeat = await read(writer, account.company_id, stored)
    if checkout is None or checkout.token is None:
        return Evidence(Status.UNKNOWN)
    try:
        evidence = await provider.look_up(str(checkout.id), checkout.token)
        if evidence.status == Status.UNKNOWN:
            raise wire.unreadable(provider.title)
    except Refusal:
        if is_repeat:
            return Evidence(Status.UNKNOWN)  # its receipt is safe, so there is nothing to wait for
        raise
    return evidence


def _checkout_id(tx: Tx, provider: str, notification: Notification) -> int | None:
    if notification.token:
        checkout = tx.find(checkouts, provider=provider, token=notification.token)
        return checkout.id if checkout else None
    return returns.own_id(notification.claim.reference if notification.claim else None)


def _store(tx: Tx, arrivals: Sequence[_Arrival]) -> list[Outcome]:
    """They are all of one provider, which is the actor that they were gathered by."""
    provider = arrivals[0].account.provider
    if {each.account.revision for each in arrivals} != {tx.scalar(_REVISION, name=provider)}:
        raise _CredentialsChanged
    outcomes, news = [Outcome.FOREIGN] * len(arrivals), {}
    for place, (_account, notification, evidence) in enumerate(arrivals):
        if evidence is None:
            agreed = [returns.report(tx, provider, each) for each in notification.returns]
            receipts.store_event(tx, provider, notification)
            outcomes[place] = Outcome.UNPAID if all(agreed) else Outcome.CONFLICT
        elif (checkout_id := _checkout_id(tx, provider, notification)) is not None:
            news[place] = receipts.News(checkout_id, evidence, receipts.WEBHOOK, notification)
    received = receipts.receive_many(tx, provider, list(news.values()))
    for place, outcome in zip(news, received, strict=True):
        outcomes[place] = outcome
    return outcomes


_storing = Gatherer(_store)
