"""The sandbox as Tahsil sees it: a `PaymentProvider` like the others."""

from collections.abc import Mapping
from datetime import date, datetime, timedelta

from tahsil.cards import tokens
from tahsil.cards.providers import iyzico_messages, wire
from tahsil.cards.providers.base import (
    Evidence,
    Notification,
    Order,
    PaymentProvider,
    Plan,
    Return,
    ReturnKind,
    ReturnState,
    Sale,
    Session,
    Status,
)
from tahsil.cards.reading import read
from tahsil.cards.sandbox import tariff
from tahsil.cards.tables import sandbox_attempts
from tahsil.core.days import day_of
from tahsil.core.i18n import _
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.db.writer import Writer

LIFETIME = timedelta(minutes=30)
FRAUD_REVIEW = timedelta(minutes=2)


class Sandbox(PaymentProvider):
    name = "sandbox"
    title = "Test POS"
    credential_names = ()

    def __init__(self, credentials: Mapping[str, str], writer: Writer, company_id: int) -> None:
        super().__init__(credentials, live=False, base_url=None)
        self.writer = writer
        self.company_id = company_id

    def default_url(self) -> str:
        return ""

    async def check(self) -> None:
        """It is part of Tahsil, so there is nothing to reach."""

    async def start(self, order: Order) -> Session:
        return await self.writer.run(self.company_id, lambda tx: open_page(tx, order))

    async def plans(self, amount: int, currency: str, *, pass_on_cost: bool) -> list[Plan]:
        return tariff.plans(amount, pass_on_cost)

    def read_notification(
        self, headers: Mapping[str, str], body: bytes, now: datetime
    ) -> Notification:
        return iyzico_messages.read_webhook(self.credentials["secret_key"], headers, body)

    async def look_up(self, reference: str, token: str) -> Evidence:
        return await read(self.writer, self.company_id, lambda tx: evidence(tx, int(reference)))

    async def refund(self, charge_key: str, amount: int, currency: str, reference: str) -> Return:
        def take(tx: Tx) -> None:
            attempt = tx.get(sandbox_attempts, int(charge_key), lock=True)
            if amount + sum(attempt.refunds.values()) > attempt.charged:
                raise wire.refused(self.title, _("The refunds would exceed the payment."))
            tx.update(sandbox_attempts, attempt.id, refunds=attempt.refunds | {reference: amount})

        await self.writer.run(self.company_id, take)
        return Return(ReturnKind.REFUND, ReturnState.DONE, charge_key, amount, reference=reference)

    async def refunds(self, charge_key: str) -> list[Return]:
        id = int(charge_key)
        attempt = await read(self.writer, self.company_id, lambda tx: tx.get(sandbox_attempts, id))
        return [
            Return(ReturnKind.REFUND, ReturnState.DONE, charge_key, amount, reference=reference)
            for reference, amount in attempt.refunds.items()
        ]

    async def sales_on(self, day: date) -> list[Sale]:
        def paid(tx: Tx) -> list[Row]:
            return tx.find_all(sandbox_attempts, state=Status.PAID.value)

        attempts = await read(self.writer, self.company_id, paid)
        return [
            Sale(str(a.id), a.amount, a.currency) for a in attempts if day_of(a.changed_at) == day
        ]


def page_token(company_id: int, attempt_id: int) -> str:
    return tokens.make("sandbox", company_id, attempt_id)


def named_by(token: str) -> tuple[int, int]:
    return tokens.verify("sandbox", token)


def open_page(tx: Tx, order: Order) -> Session:
    id = tx.insert(
        sandbox_attempts,
        id=int(order.reference),
        amount=order.amount,
        currency=order.currency,
        description=order.description,
        instalments_max=order.instalments_max,
        pass_on_cost=order.pass_on_cost,
        refunds={},
        changed_at=tx.now,
        expires_at=tx.now + LIFETIME,
    )
    token, base_url = page_token(tx.company_id, id), order.return_url.rsplit("/", 2)[0]
    return Session(token, f"{base_url}/sandbox/{token}", int(LIFETIME.total_seconds()))


def _status(attempt: Row, now: datetime) -> Status:
    if attempt.state == Status.HELD and now - attempt.changed_at >= FRAUD_REVIEW:
        return Status.PAID
    return Status.OPEN if attempt.state == "challenged" else Status(attempt.state)


def evidence(tx: Tx, attempt_id: int) -> Evidence:
    attempt = tx.get(sandbox_attempts, attempt_id)
    status, key = _status(attempt, tx.now), str(attempt_id)
    if status not in (Status.PAID, Status.HELD):
        return Evidence(status, reason=attempt.reason)
    return Evidence(
        status,
        reference=key,
        payment_key=key,
        charge_key=key,
        amount=attempt.amount,
        charged=attempt.charged,
        currency=attempt.currency,
        instalments=attempt.instalments,
        fee=attempt.fee,
        card=tariff.CARDS[attempt.card].name,
    )
