"""The sandbox's own side: the card step, 3-D Secure, and webhooks as unruly as real ones."""

import random
from datetime import timedelta

import msgspec

from tahsil import config
from tahsil.cards import accounts
from tahsil.cards.providers import iyzico_messages, wire
from tahsil.cards.providers.base import Plan, Status, allowed_plans
from tahsil.cards.reading import read
from tahsil.cards.sandbox import tariff
from tahsil.cards.sandbox.provider import Sandbox, page_token
from tahsil.cards.tables import sandbox_attempts
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.jobs import outbox
from tahsil.jobs.handlers import GiveUp, Job, Retry

JOB = "sandbox webhook"
CODE = "123456"
OPEN, CHALLENGED = "open", "challenged"


def is_live(tx: Tx, attempt: Row) -> bool:
    """Whether the payer can still act on its page."""
    return attempt.state in (OPEN, CHALLENGED) and tx.now <= attempt.expires_at


def plans(attempt: Row, number: str) -> list[Plan]:
    """What the card with this number is offered, a single payment first."""
    if (card := tariff.CARDS.get(number)) is None:
        raise Refusal(_("Choose one of the test cards."), field="card")
    every = tariff.plans(attempt.amount, attempt.pass_on_cost)
    allowed = allowed_plans(every, attempt.amount, attempt.instalments_max, attempt.pass_on_cost)
    single = Plan(card.family, 1, attempt.amount)
    return [single, *(plan for plan in allowed if plan.family == card.family)]


def present_card(tx: Tx, attempt_id: int, number: str, count: int) -> None:
    attempt = _locked(tx, attempt_id)
    if (
        plan := next((plan for plan in plans(attempt, number) if plan.count == count), None)
    ) is None:
        raise Refusal(_("This card does not offer that many instalments."), field="instalments")
    fee = tariff.fee(plan.total, plan.family, count)
    chosen = {"card": number, "instalments": count, "charged": plan.total, "fee": fee}
    tx.update(sandbox_attempts, attempt_id, state=CHALLENGED, changed_at=tx.now, **chosen)


def confirm(tx: Tx, attempt_id: int, code: str) -> None:
    attempt = _locked(tx, attempt_id)
    if attempt.state != CHALLENGED:
        raise Refusal(_("Choose one of the test cards."), field="card")
    if code.strip() != CODE:
        raise Refusal(_("The code is wrong. In the sandbox it is {code}.", code=CODE), field="code")
    _queue_webhooks(tx, attempt_id, charge(tx, attempt_id))


def charge(tx: Tx, attempt_id: int) -> str:
    """Gives the status that the webhook will carry."""
    card = tariff.CARDS[tx.get(sandbox_attempts, attempt_id).card]
    return _end(tx, attempt_id, card.result, _(card.label) if card.result == Status.FAILED else "")


def abandon(tx: Tx, attempt_id: int) -> None:
    _locked(tx, attempt_id)
    _queue_webhooks(tx, attempt_id, _end(tx, attempt_id, Status.FAILED, _("The payer gave up.")))


def _locked(tx: Tx, attempt_id: int) -> Row:
    attempt = tx.get(sandbox_attempts, attempt_id, lock=True)
    if not is_live(tx, attempt):
        raise Conflict(_("This card page has closed."))
    return attempt


def _end(tx: Tx, attempt_id: int, result: Status, reason: str) -> str:
    tx.update(sandbox_attempts, attempt_id, state=result.value, reason=reason, changed_at=tx.now)
    return "FAILURE" if result == Status.FAILED else "SUCCESS"


def _queue_webhooks(tx: Tx, attempt_id: int, last: str) -> None:
    # The result goes out before the news that 3-D Secure had begun, and each of them repeats.
    for delay, status in enumerate((last, "INIT_THREEDS")):
        for copy in range(random.randint(2, 3)):
            at = tx.now + timedelta(seconds=delay + 2 * copy)
            outbox.enqueue(tx, JOB, {"attempt": str(attempt_id), "status": status}, at=at)


def signed_webhook(tx: Tx, attempt_id: int, status: str) -> tuple[dict[str, str], bytes]:
    webhook = iyzico_messages.Webhook(
        iyzi_event_type="CHECKOUT_FORM_AUTH",
        status=status,
        payment_conversation_id=str(attempt_id),
        token=page_token(tx.company_id, attempt_id),
        iyzi_payment_id=str(attempt_id),
    )
    secret = accounts.load(tx, Sandbox.name).credentials["secret_key"]
    signature = iyzico_messages.webhook_signature(secret, webhook)
    headers = {"content-type": "application/json", iyzico_messages.SIGNATURE_HEADER: signature}
    return headers, msgspec.json.encode(webhook)


async def deliver(job: Job) -> None:
    if config.public_url() is None:
        raise GiveUp(_("Set TAHSIL_PUBLIC_URL, so that the sandbox can reach its webhook."))
    attempt_id, status = int(job.payload["attempt"]), job.payload["status"]
    headers, body = await read(
        job.writer, job.company_id, lambda tx: signed_webhook(tx, attempt_id, status)
    )
    url = accounts.webhook_url(job.company_id, Sandbox.name)
    response = await wire.send("Tahsil", "POST", url, headers, body)
    if not response.is_success:
        raise Retry(f"HTTP {response.status_code}")
