"""Faturalar: the list, one invoice, and what can be done to it once it is issued."""

import datetime
from dataclasses import replace
from typing import Any

from litestar import Response
from msgspec import Struct

from tahsil.companies import settings
from tahsil.core.i18n import N_, _
from tahsil.customers import service as customers
from tahsil.files.table import Kind
from tahsil.files.ubl_writer import Profile
from tahsil.invoices import events, legal, numbering, service
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.ledger import kinds
from tahsil.lookup import draft_list, invoice_list
from tahsil.lookup.filters import Filter
from tahsil.lookup.invoice_list import Listed
from tahsil.lookup.paging import Window
from tahsil.payments import by_hand, corrections
from tahsil.people.roles import Permission
from tahsil.serving.downloads import download
from tahsil.web import forms, slots
from tahsil.web.forms import Amount
from tahsil.web.listing import Column, Listing, Totals
from tahsil.web.office import documents, invoice_view, lists
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

slots.section(30, "/invoices", N_("Invoices"), "file-text", waiting=legal.count_waiting)
slots.settings_section(25, "/settings/invoices", N_("Invoices and cash"))

_WAITING_SHOWN = 50
_TABS = {
    "all": N_("tab|All"),
    "open": N_("invoice|Open"),
    "overdue": N_("Overdue"),
    "closed": N_("tab|Closed"),
    "drafts": N_("tab|Drafts"),
    "credit_notes": N_("tab|Returns"),
    "cancelled": N_("tab|Cancelled"),
}


class ReasonForm(Struct):
    reason: str = ""


class DueDateForm(ReasonForm, kw_only=True):
    due_on: datetime.date
    item_id: int | None = None


class WriteOffForm(ReasonForm, kw_only=True):
    amount: Amount
    date: datetime.date
    deductible: bool = False


class LinkForm(Struct):
    invoice_id: int


class XmlChoice(Struct):
    profile: Profile = Profile.BASIC


class SettingsForm(Struct):
    series: str
    credit_series: str
    daily_limit: Amount


def _signed(row: Listed, amount: int) -> int:
    return -amount if row.invoice.kind in CREDIT_KINDS else amount


def _amount(key: str, title: str, value: Any, **more: Any) -> Column:
    return Column(
        key,
        title,
        Kind.AMOUNT,
        value=value,
        currency=lambda r: r.invoice.currency,
        total=True,
        **more,
    )


_COLUMNS = (
    Column(
        "number",
        N_("document|Number"),
        value=lambda row: documents.number_of(row.invoice),
        link=lambda row: f"/invoices/{row.invoice.id}",
        note=lambda row: (
            None if row.invoice.kind == kinds.INVOICE else kinds.label(row.invoice.kind)
        ),
        sortable=True,
        custom=True,
    ),
    Column("code", N_("Customer code"), value=lambda r: r.invoice.customer_code, on_screen=False),
    Column(
        "customer",
        N_("Customer"),
        value=lambda r: r.invoice.customer_name,
        sortable=True,
        css="wide-only",
    ),
    Column(
        "issued_on",
        N_("Date"),
        Kind.DAY,
        value=lambda r: r.invoice.issued_on,
        sortable=True,
        css="wide-only",
    ),
    Column(
        "due_on",
        N_("Due date"),
        Kind.DAY,
        value=lambda row: row.standing.due_on if service.is_debt(row.invoice) else None,
        due=lambda row: bool(row.standing.open),
        sortable=True,
        css="wide-only stacked",
    ),
    Column(
        "state",
        N_("Status"),
        value=lambda row: documents.state_of(row.standing)[0],
        tone=lambda row: documents.state_of(row.standing)[1],
        css="wide-only",
    ),
    # A cancelled invoice is worth nothing, so that an export adds up to the total on the screen.
    _amount(
        "payable",
        N_("Amount"),
        lambda row: _signed(row, row.invoice.payable) * (row.invoice.status == service.ISSUED),
        sortable=True,
        custom=True,
    ),
    _amount(
        "open", N_("invoice|Remaining"), lambda r: _signed(r, r.standing.open), css="wide-only"
    ),
)
_DRAFT_COLUMNS = (
    Column(
        "customer",
        N_("Customer"),
        value=lambda row: row.customer_name,
        link=lambda row: f"/invoices/drafts/{row.id}",
        note=lambda row: kinds.label(row.kind),
        sortable=True,
    ),
    Column("issued_on", N_("Date"), Kind.DAY, sortable=True),
    Column(
        "saved_at",
        N_("Last saved"),
        Kind.INSTANT,
        note=lambda r: r.author,
        sortable=True,
        css="wide-only",
    ),
    Column(
        "payable",
        N_("Amount"),
        Kind.AMOUNT,
        value=lambda row: -row.payable if row.kind in CREDIT_KINDS else row.payable,
        sortable=True,
        total=True,
    ),
)


@page("/invoices", Permission.READ)
def every(visit: Visit) -> View:
    tx = visit.tx
    chosen, values = lists.read_filter(visit, tuple(_TABS))
    counts = {"drafts": draft_list.count(tx)} if replace(chosen, tab="all") == Filter() else {}
    return View(
        "invoices/list.html",
        listing=_drafts(visit, chosen) if chosen.tab == "drafts" else _issued(visit, chosen),
        tabs=[(name, _(label), counts.get(name)) for name, label in _TABS.items()],
        waiting=legal.count_waiting(tx),
        state_of=documents.state_of,
        **values,
    )


def _issued(visit: Visit, chosen: Filter) -> Listing:
    found = invoice_list.find(visit.tx, chosen)

    def tally() -> tuple[int, Totals]:
        sums = invoice_list.totals(found)
        return sums.rows, {"payable": sums.payable, "open": sums.open}

    return Listing(
        _("Invoices"),
        _COLUMNS,
        lambda *window: invoice_list.listed(found, Window(*window)),
        tally=tally,
        is_long=found.is_long(),
        sort="due_on" if chosen.tab in ("open", "overdue") else "-issued_on",
    )


def _drafts(visit: Visit, chosen: Filter) -> Listing:
    found = draft_list.find(visit.tx, chosen)

    def tally() -> tuple[int, Totals]:
        count, payable = draft_list.totals(found)
        return count, {"payable": payable}

    return Listing(
        _("tab|Drafts"),
        _DRAFT_COLUMNS,
        lambda *window: draft_list.listed(found, Window(*window)),
        tally=tally,
        is_long=found.is_long(),
        sort="-id",
    )


@page("/invoices/{id:int}", Permission.READ)
def one(visit: Visit, id: int) -> View:
    values = invoice_view.context(visit.tx, id)
    added = slots.collect(visit, "invoice.timeline", invoice=values["invoice"])
    moments = slots.newest_first(values.pop("moments") + added)
    return View("invoices/invoice.html", moments=moments, **values)


@page("/invoices/{id:int}/pdf", Permission.READ)
def pdf(visit: Visit, id: int) -> Response[Any]:
    from tahsil.printouts import invoice

    name = documents.number_of(service.get(visit.tx, id))
    return download(f"{name}.pdf", "application/pdf", invoice.pdf(visit.tx, id), inline=True)


@page("/invoices/{id:int}/xml", Permission.READ)
def xml(visit: Visit, id: int) -> Response[Any]:
    from tahsil.printouts import invoice

    content = invoice.ubl(visit.tx, id, forms.read(XmlChoice, visit.query_values).profile)
    return download(f"{service.get(visit.tx, id).number}.xml", "application/xml", content)


@action("/invoices/{id:int}/sent", Permission.MANAGE)
def mark_as_sent(visit: Visit, id: int) -> Done:
    events.record(visit.tx, [service.get(visit.tx, id).id], events.SENT)
    return Done(_("It is marked as sent."))


@action("/invoices/{id:int}/cancel", Permission.MANAGE)
def cancel(visit: Visit, id: int, form: ReasonForm) -> Done:
    service.cancel(visit.tx, id, reason=corrections.checked_reason(form.reason))
    return Done(_("{number} is cancelled.", number=service.get(visit.tx, id).number))


@action("/invoices/{id:int}/due-date", Permission.MANAGE)
def change_due_date(visit: Visit, id: int, form: DueDateForm) -> Done:
    entry_id = corrections.change_due_date(visit.tx, id, form.due_on, form.item_id, form.reason)
    return Done(_("The due date is changed."), undo=documents.undo_of(entry_id))


@action("/invoices/{id:int}/write-off", Permission.MANAGE)
def write_off(visit: Visit, id: int, form: WriteOffForm) -> Done:
    entry_id = corrections.write_off(
        visit.tx, id, form.amount, form.date, form.reason, form.deductible
    )
    return Done(_("The amount is written off."), undo=documents.undo_of(entry_id))


@page("/invoices/waiting", Permission.READ)
def waiting(visit: Visit) -> View:
    tx, rows = visit.tx, legal.waiting(visit.tx, most=_WAITING_SHOWN + 1)
    shown = [
        (
            row.id,
            legal.document_of(row),
            customers.get(tx, row.customer_id),
            legal.candidates(tx, row),
        )
        for row in rows[:_WAITING_SHOWN]
    ]
    return View("invoices/waiting.html", waiting=shown, has_more=len(rows) > len(shown))


@action("/invoices/waiting/{id:int}/link", Permission.IMPORT)
def link(visit: Visit, id: int, form: LinkForm) -> Done:
    legal.link(visit.tx, id, form.invoice_id)
    return Done(_("Linked to its e-Fatura"))


@action("/invoices/waiting/{id:int}/separate", Permission.IMPORT)
def keep_apart(visit: Visit, id: int) -> Done:
    legal.keep_apart(visit.tx, id)
    return Done(_("e-Fatura recorded as a separate invoice"))


@page("/settings/invoices", Permission.READ_COMPANY)
def show_settings(visit: Visit) -> View:
    series = settings.load(visit.tx, numbering.Numbering)
    limit = settings.load(visit.tx, by_hand.CashRules).daily_limit
    return View(
        "invoices/settings.html", values=SettingsForm(series.series, series.credit_series, limit)
    )


@action("/settings/invoices", Permission.MANAGE)
def save_settings(visit: Visit, form: SettingsForm) -> Done:
    numbering.change_series(visit.tx, form.series, form.credit_series)
    by_hand.change_cash_limit(visit.tx, form.daily_limit)
    return Done(_("Saved."))
