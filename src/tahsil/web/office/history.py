"""The timelines of a customer, an invoice and a payment."""

from datetime import date, datetime

from tahsil.core.days import day_of, format_day
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.customers import notes
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.invoices import events
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.service import ISSUED
from tahsil.ledger import kinds
from tahsil.ledger.tables import entries
from tahsil.lookup import invoice_list, payment_list
from tahsil.lookup.filters import Filter
from tahsil.payments.service import MONEY_IN
from tahsil.web.office import documents
from tahsil.web.slots import Moment

_EVENT_ICONS = {
    events.CREATED: "pencil",
    events.SENT: "send",
    events.VIEWED: "eye",
    events.REMINDED: "bell",
}
_TAKEN_BACK = (kinds.REVERSAL, kinds.CANCELLATION, kinds.UNDO)


def of_customer(tx: Tx, customer_id: int, most: int, reader: str) -> list[Moment]:
    """The latest `most` of each of its notes, payments and invoices."""
    theirs = Filter(customer_id=customer_id)
    written = [
        Moment(
            at=note.at,
            title=_("Note"),
            text=note.text,
            by=note.author,
            icon="pen-line",
            delete=f"/customers/notes/{note.id}/delete" if note.author == reader else None,
        )
        for note in notes.latest(tx, customer_id, most)
    ]
    paid = map(_payment_moment, payment_list.latest(tx, theirs, most))
    billed = (_invoice_moment(each.invoice) for each in invoice_list.latest(tx, theirs, most))
    return [*written, *paid, *billed]


def of_invoice(tx: Tx, invoice: Row, moves: list[Row]) -> list[Moment]:
    if invoice.kind in CREDIT_KINDS:
        # One that was spent at once has no line of its own, so its entries are found by its id.
        own = reversed(tx.find_all(entries, document_id=invoice.id))
        moments = [_entry_moment(entry, invoice.currency, 0) for entry in own]
    else:
        moments = [_entry_moment(move, invoice.currency, move.amount) for move in moves]
    moments += [
        Moment(
            at=event.at,
            title=_(events.LABELS[event.kind]),
            text=event.detail,
            by="" if event.kind == events.VIEWED else event.actor,
            icon=_EVENT_ICONS.get(event.kind, "link"),
        )
        for event in events.of(tx, invoice.id)
    ]
    return moments


def of_payment(tx: Tx, payment: Row) -> list[Moment]:
    found = [*tx.find_all(entries, document_id=payment.id), tx.get(entries, payment.id)]
    found += tx.find_all(entries, reverses_id=payment.id)
    newest = sorted({entry.id: entry for entry in found}.items(), reverse=True)
    return [_entry_moment(entry, payment.currency, 0) for _id, entry in newest]


def _entry_moment(entry: Row, currency: str, amount: int) -> Moment:
    title, icon, tone = kinds.label(entry.kind), "file-text", "neutral"
    if entry.kind in (kinds.PAYMENT, kinds.APPLICATION):
        icon, tone = "banknote", "good"
    elif entry.kind in _TAKEN_BACK:
        icon, tone = "undo-2", "warn"
    is_backdated = entry.booked_on != day_of(entry.recorded_at)
    dated = _("Booked on {day}", day=format_day(entry.booked_on)) if is_backdated else ""
    return Moment(
        at=entry.recorded_at,
        title=f"{title} · {format_money(abs(amount), currency)}" if amount else title,
        text="\n".join(filter(None, (entry.memo, dated))),
        by=entry.author,
        icon=icon,
        tone=tone,
    )


def _when(day: date, recorded_at: datetime) -> date | datetime:
    """An imported or backdated document belongs on its own day, at no particular hour."""
    return recorded_at if day_of(recorded_at) == day else day


def _invoice_moment(invoice: Row) -> Moment:
    cancelled = "" if invoice.status == ISSUED else f" · {_('invoice|Cancelled')}"
    return Moment(
        at=_when(invoice.issued_on, invoice.created_at),
        title=f"{kinds.label(invoice.kind)} · {format_money(invoice.payable, invoice.currency)}",
        text=documents.number_of(invoice) + cancelled,
        icon="undo-2" if invoice.kind in CREDIT_KINDS else "file-text",
        url=f"/invoices/{invoice.id}",
    )


def _payment_moment(listed: payment_list.Listed) -> Moment:
    payment = listed.payment
    paid = ", ".join(part.number for part in listed.paid[:5])
    return Moment(
        at=_when(payment.paid_on, payment.created_at),
        title=f"{documents.title_of(payment)} · {format_money(listed.signed, payment.paid_in)}",
        text=_("payment|Reversed") if payment.reversed_on else paid,
        icon="banknote",
        tone="good" if payment.kind in MONEY_IN and not payment.reversed_on else "warn",
        url=f"/payments/{payment.id}",
    )
