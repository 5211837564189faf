"""A message's life: queued, being sent, and then whatever the service says of it.

A message is committed as "sending" just before it leaves. One that is found in that state after a
crash may have gone out, so it becomes "unknown" and is not sent again unless a person asks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from tahsil.companies import service as companies
from tahsil.core.errors import Conflict
from tahsil.core.i18n import N_, _
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import events
from tahsil.jobs import outbox
from tahsil.messaging import accounts, hooks
from tahsil.messaging.channels.outcomes import NotSent, OutcomeUnknown, TryLater
from tahsil.messaging.channels.smtp import Attachment
from tahsil.messaging.tables import attachments, messages

SEND_JOB, SMS_REPORT_JOB = "message.send", "message.sms_report"
SMS_REPORT_DELAY = timedelta(minutes=10)

QUEUED, SENDING, UNKNOWN, FAILED = "queued", "sending", "unknown", "failed"
SENT, DELIVERED, READ, INBOX = "sent", "delivered", "read", "inbox"
STATES = {
    QUEUED: (N_("message|Waiting"), "neutral"),
    SENDING: (N_("message|Sending"), "neutral"),
    UNKNOWN: (N_("Outcome unknown"), "warn"),
    FAILED: (N_("message|Not delivered"), "bad"),
    SENT: (N_("message|Sent"), "info"),
    DELIVERED: (N_("message|Delivered"), "good"),
    READ: (N_("message|Read"), "good"),
    INBOX: (N_("message|In the test inbox"), "info"),
}
REMINDER, INVOICE, RECEIPT, DOCUMENT, TEST = "reminder", "invoice", "receipt", "document", "test"
PURPOSES = {
    REMINDER: N_("Reminder"),
    INVOICE: N_("Invoice"),
    RECEIPT: N_("message|Receipt"),
    DOCUMENT: N_("Document"),
    TEST: N_("message|Test"),
}
# Services repeat and reorder their reports, so a state only ever moves along this line.
_PROGRESS = (SENDING, UNKNOWN, SENT, FAILED, DELIVERED, READ)


@dataclass(frozen=True, slots=True)
class Draft:
    channel: str
    recipients: Sequence[str]
    subject: str
    body: str
    whatsapp: Mapping[str, Any] | None = None
    attachment: Attachment | None = None


def add(
    tx: Tx,
    draft: Draft,
    purpose: str,
    customer_id: int | None = None,
    document_id: int | None = None,
) -> int:
    id = tx.insert(
        messages,
        customer_id=customer_id,
        purpose=purpose,
        document_id=document_id,
        channel=draft.channel,
        recipients=draft.recipients,
        subject=draft.subject,
        body=draft.body,
        whatsapp=draft.whatsapp,
        attachment_name=draft.attachment.name if draft.attachment else "",
        state=QUEUED,
        author=tx.actor,
        created_at=tx.now,
    )
    if draft.attachment:
        tx.insert(attachments, id=id, content=draft.attachment.content)
    return id


def queue(tx: Tx, id: int, *, in_hours: bool = False) -> None:
    """What a person sends goes at once. What Tahsil sends by itself waits `in_hours`."""
    if companies.current(tx).is_sandbox:
        tx.update(messages, id, state=INBOX, sent_at=tx.now)
        _note_on_invoice(tx, tx.get(messages, id))
    else:
        outbox.schedule(tx, SEND_JOB, tx.now, {"in_hours": in_hours}, key=str(id))


def send_again(tx: Tx, id: int) -> None:
    message = tx.get(messages, id, lock=True)
    if not can_send_again(message):
        raise Conflict(_("This message cannot be sent again."))
    tx.update(messages, id, state=QUEUED, problem="")
    queue(tx, id)


def can_send_again(message: Row) -> bool:
    """An old reminder never can: its amount may have been paid since."""
    return message.state in (FAILED, UNKNOWN) and message.purpose != REMINDER


def draft_of(tx: Tx, message: Row) -> Draft:
    name = message.attachment_name
    attachment = Attachment(name, tx.get(attachments, message.id).content) if name else None
    content = message.subject, message.body, message.whatsapp, attachment
    return Draft(message.channel, message.recipients, *content)


def record_sent(tx: Tx, message: Row, provider_id: str | None, remark: str = "") -> None:
    tx.update(messages, message.id, provider_id=provider_id)
    advance(tx, message.id, SENT, remark)
    _note_on_invoice(tx, message)
    _ask_for_report(tx, message)


def record_failure(tx: Tx, message: Row, failure: NotSent) -> None:
    accounts.note_outcome(tx, message.channel, failure)
    if isinstance(failure, OutcomeUnknown):
        advance(tx, message.id, UNKNOWN, str(failure))
        _ask_for_report(tx, message)
    else:
        state = QUEUED if isinstance(failure, TryLater) else FAILED
        tx.update(messages, message.id, state=state, problem=str(failure), sent_at=None)


def record_interruption(tx: Tx, message: Row) -> None:
    reason = _("Tahsil stopped while sending this. It may have gone out.")
    record_failure(tx, message, OutcomeUnknown(reason))


def advance(tx: Tx, id: int, state: str, problem: str = "") -> None:
    message = tx.get(messages, id, lock=True)
    if message.state in _PROGRESS and _PROGRESS.index(state) > _PROGRESS.index(message.state):
        tx.update(messages, id, state=state, problem=problem)
        if state == FAILED:
            hooks.after_undelivered(tx, message)


def _note_on_invoice(tx: Tx, message: Row) -> None:
    if message.purpose == INVOICE:
        events.record(tx, [message.document_id], events.SENT, ", ".join(message.recipients))


def _ask_for_report(tx: Tx, message: Row) -> None:
    if message.channel == accounts.SMS:
        outbox.schedule(tx, SMS_REPORT_JOB, tx.now + SMS_REPORT_DELAY)
