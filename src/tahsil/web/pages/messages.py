"""What was sent, which is a sandbox's inbox too, and mailing documents."""

from datetime import date
from functools import cache, partial
from typing import Any

import msgspec
from litestar import Response

from tahsil.companies import settings
from tahsil.core.errors import NotFound
from tahsil.core.i18n import N_, _
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.table import Kind
from tahsil.invoices import service as invoices
from tahsil.messaging import accounts, documents, log, messages
from tahsil.messaging.postings import Mailing
from tahsil.messaging.tables import messages as message_table
from tahsil.people.roles import Permission
from tahsil.serving.downloads import download
from tahsil.web import slots
from tahsil.web.drawer import paged, searched_customers
from tahsil.web.listing import Column
from tahsil.web.pages.reminders import reminders_view
from tahsil.web.routing import action, page
from tahsil.web.slots import Moment
from tahsil.web.visit import Done, View, Visit

_HOME = "/reminders/messages"
_ICONS = {accounts.EMAIL: "mail", accounts.SMS: "smartphone", accounts.WHATSAPP: "message-circle"}


class Period(msgspec.Struct):
    start: date | None = None
    end: date | None = None


class Chosen(msgspec.Struct):
    invoices: list[int] = []


class Automatic(msgspec.Struct):
    sends_new_invoices: bool = False


def _kind_of(message: Row) -> str:
    return f"{_(messages.PURPOSES[message.purpose])} · {_(accounts.LABELS[message.channel])}"


@page(_HOME, Permission.READ)
def every(visit: Visit) -> View:
    named = searched_customers(visit)
    columns = [
        Column("created_at", N_("When"), Kind.INSTANT, sortable=True, css="wide-only"),
        Column(
            "name",
            N_("message|To"),
            value=lambda row: row.name or _("message|Test"),
            link=lambda row: f"{_HOME}/{row.id}",
            note=lambda row: ", ".join(row.recipients),
        ),
        Column(
            "kind", N_("message|Message"), value=_kind_of, note=lambda r: r.subject, css="wide-only"
        ),
        Column(
            "state",
            N_("message|State"),
            value=lambda row: _(messages.STATES[row.state][0]),
            tone=lambda row: messages.STATES[row.state][1],
            note=lambda row: row.problem,
        ),
    ]
    pages = log.pages(visit.query.get("show") == "trouble", named)
    values = {"customer_ids": named}
    listing = paged(visit, _("tab|Sent"), columns, pages, values, sort="-created_at")
    return reminders_view(visit, "messaging/messages.html", listing=listing)


@page(_HOME + "/{id:int}", Permission.READ)
def one(visit: Visit, id: int) -> View:
    message = visit.tx.get(message_table, id)
    return View(
        "messaging/message.html",
        title=_kind_of(message),
        message=message,
        customer=message.customer_id and customers.get(visit.tx, message.customer_id),
        state=messages.STATES[message.state],
        can_send_again=messages.can_send_again(message),
    )


@page(_HOME + "/{id:int}/attachment", Permission.READ)
def attachment(visit: Visit, id: int) -> Response[Any]:
    file = messages.draft_of(visit.tx, visit.tx.get(message_table, id)).attachment
    if file is None:
        raise NotFound(_("The record was not found."))
    return download(file.name, file.media_type, file.content)


@action(_HOME + "/{id:int}/again", Permission.MANAGE)
def send_again(visit: Visit, id: int) -> Done:
    messages.send_again(visit.tx, id)
    return Done(_("The message is on its way."))


def _on_its_way(tx: Tx, message_id: int) -> Done:
    if (message := tx.get(message_table, message_id)).state == messages.INBOX:
        return Done(_("This is a test company, so it went to the inbox."), f"{_HOME}/{message_id}")
    return Done(_("It is on its way to {address}.", address=", ".join(message.recipients)))


@action("/invoices/{id:int}/send", Permission.MANAGE)
def send_invoice(visit: Visit, id: int) -> Done:
    return _on_its_way(visit.tx, documents.send_invoice(visit.tx, id))


@action("/payments/{id:int}/send", Permission.RECORD_PAYMENTS)
def send_receipt(visit: Visit, id: int) -> Done:
    return _on_its_way(visit.tx, documents.send_receipt(visit.tx, id))


@action("/customers/{id:int}/send-statement", Permission.NOTE)
async def send_statement(visit: Visit, id: int, form: Period) -> Done:
    # A long statement takes seconds to lay out, which the writer must not spend.
    draft = await visit.read(lambda tx: documents.statement_draft(tx, id, form.start, form.end))
    return await visit.write(lambda tx: _on_its_way(tx, documents.send_draft(tx, id, draft)))


@page("/reminders/invoices", Permission.MANAGE)
def unsent_invoices(visit: Visit) -> View:
    tx = visit.tx
    addresses_of = cache(partial(documents.addresses_of, tx))
    columns = [
        Column("number", N_("Invoice"), link=lambda row: f"/invoices/{row.id}"),
        Column(
            "name",
            N_("Customer"),
            note=lambda row: ", ".join(addresses_of(row.customer_id)) or _("No e-mail address"),
        ),
        Column("issued_on", N_("Date"), Kind.DAY, css="wide-only"),
        Column("payable", N_("Amount"), Kind.AMOUNT),
    ]
    title, values = _("Invoices not yet sent"), {"since": documents.unsent_since(tx)}
    listing = paged(
        visit, title, columns, documents.UNSENT, values, sort="-issued_on", exports=False
    )
    return reminders_view(
        visit,
        "messaging/invoices.html",
        listing=listing,
        has_unsent=bool(documents.UNSENT.count(tx, 1, **values)),
        days=documents.UNSENT_DAYS,
        mailing=settings.load(tx, Mailing),
    )


def _will_go_out(count: int) -> Done:
    return Done(_("{count} invoices will go out, in sending hours.", count=count))


@action("/reminders/invoices", Permission.MANAGE)
def send_invoices(visit: Visit, form: Chosen) -> Done:
    return _will_go_out(documents.send_invoices(visit.tx, form.invoices))


@action("/reminders/invoices/all", Permission.MANAGE)
async def send_all_invoices(visit: Visit) -> Done:
    return _will_go_out(await documents.send_every_unsent(visit.read, visit.write))


@action("/reminders/invoices/automatic", Permission.MANAGE)
def set_automatic(visit: Visit, form: Automatic) -> Done:
    settings.save(visit.tx, Mailing(sends_new_invoices=form.sends_new_invoices))
    return Done(_("Saved."))


def _send_button(visit: Visit, label: str, url: str, customer_id: int, **more: Any) -> View:
    addresses = documents.addresses_of(visit.tx, customer_id)
    return View("messaging/send.html", label=label, url=url, addresses=addresses, **more)


@slots.fills("invoice.actions", Permission.MANAGE, order=20)
def invoice_button(visit: Visit, invoice: Row) -> View | None:
    if invoice.status != invoices.ISSUED:
        return None
    url = f"/invoices/{invoice.id}/send"
    return _send_button(visit, _("Send by e-mail"), url, invoice.customer_id)


@slots.fills("payment.actions", Permission.RECORD_PAYMENTS, order=20)
def receipt_button(visit: Visit, payment: Row) -> View | None:
    if payment.reversed_on:
        return None
    url = f"/payments/{payment.id}/send"
    return _send_button(visit, _("Send by e-mail"), url, payment.customer_id)


@slots.fills("customer.actions", Permission.NOTE, order=20)
def statement_button(visit: Visit, customer: Row) -> View:
    url = f"/customers/{customer.id}/send-statement"
    return _send_button(visit, _("Send the statement"), url, customer.id, has_period=True)


@slots.fills("customer.timeline")
def message_moments(visit: Visit, customer: Row) -> list[Moment]:
    moments = []
    for row in log.latest_of(visit.tx, customer.id):
        state, tone = messages.STATES[row.state]
        text, url = _(state) + " · " + ", ".join(row.recipients), f"{_HOME}/{row.id}"
        moments.append(Moment(row.created_at, _kind_of(row), text, _ICONS[row.channel], tone, url))
    return moments
