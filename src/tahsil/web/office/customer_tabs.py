"""The three tabs of a customer's page."""

from datetime import date, timedelta
from typing import Any

from msgspec import Struct

from tahsil.core.i18n import N_, _
from tahsil.db.query import Row
from tahsil.files.table import Kind
from tahsil.ledger import kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Item
from tahsil.lookup import item_list
from tahsil.lookup.customer_list import Listed
from tahsil.lookup.paging import Window
from tahsil.reports import statement
from tahsil.reports.periods import Period, month_start
from tahsil.reports.report import to_document
from tahsil.web import slots
from tahsil.web.listing import Column, Listing
from tahsil.web.office import documents, history
from tahsil.web.visit import Visit

_MOMENTS, _MOMENTS_MAX = 30, 2000
_STATEMENT_DAYS = timedelta(days=90)


class Days(Struct):
    start: date | None = None
    end: date | None = None


class Depth(Struct):
    most: int = _MOMENTS


def _signed(item: Item) -> int:
    return -item.amount if item.is_credit else item.amount


def _kind_of(item: Item) -> str | None:
    if item.role == Role.DOUBTFUL:
        return _("invoice|Doubtful")
    return kinds.label(item.kind) if item.number and item.kind != kinds.INVOICE else None


_OPEN_COLUMNS = (
    Column(
        "number",
        N_("Document"),
        value=lambda item: item.number or kinds.label(item.kind),
        link=documents.url_of,
        note=_kind_of,
        sortable=True,
        css="document-number",
    ),
    Column("issued_on", N_("Date"), Kind.DAY, sortable=True, css="wide-only"),
    Column(
        "due_on",
        N_("Due date"),
        Kind.DAY,
        value=lambda item: None if item.is_credit else item.due_on,
        due=lambda item: True,
        sortable=True,
    ),
    Column("amount", N_("Still to pay"), Kind.AMOUNT, value=_signed, sortable=True),
)


def open_items(visit: Visit, listed: Listed) -> dict[str, Any]:
    tx, (customer, account) = visit.tx, listed
    listing = Listing(
        f"{_('Open items')} {customer.code}",
        _OPEN_COLUMNS,
        lambda *window: item_list.listed(tx, customer.id, Window(*window)),
        count=item_list.count(tx, customer.id),
        totals={"amount": dict.fromkeys(account.credit, 0) | account.balance},
        sort="due_on",
    )
    return {"listing": listing}


def statements(visit: Visit, listed: Listed) -> dict[str, Any]:
    customer = listed.customer
    asked = visit.filters(Days)
    end = asked.end or visit.tx.today
    period = Period(asked.start or month_start(end - _STATEMENT_DAYS), end)
    if period.first > period.last:
        visit.forms.errors["start"] = _("The period ends before it starts.")
        period = Period(end, end)
    found = statement.statements(visit.tx, customer.id, period)
    return {
        "format_balance": statement.format_balance,
        "period": {"start": period.first, "end": period.last},
        "listings": [_statement_listing(customer, each, period) for each in found],
    }


def timeline(visit: Visit, listed: Listed) -> dict[str, Any]:
    customer = listed.customer
    most = min(max(visit.filters(Depth).most, 1), _MOMENTS_MAX)
    moments = history.of_customer(visit.tx, customer.id, most + 1, visit.actor)
    moments += slots.collect(visit, "customer.timeline", customer=customer)
    has_more = len(moments) > most and most < _MOMENTS_MAX
    return {"moments": slots.newest_first(moments)[:most], "more": has_more and most * 4}


def _link(line: statement.Line) -> str | None:
    link = to_document(line.document_kind, line.document_id).get("number")
    return link.path if link else None


def _statement_listing(customer: Row, found: statement.Statement, period: Period) -> Listing:
    currency, lines = found.currency, found.lines
    if opening := found.opening:
        sums = max(opening, 0), max(-opening, 0), opening
        forward = statement.Line(
            period.first, _("Brought forward"), "", None, *sums, "", None, None
        )
        lines = [forward, *lines]

    def amount(key: str, title: str) -> Column:
        return Column(key, title, Kind.AMOUNT, currency=lambda _line: currency, css="wide-only")

    columns = (
        Column("day", N_("Date"), Kind.DAY, css="wide-only"),
        Column(
            "description", N_("Document"), link=_link, note=lambda line: line.number, custom=True
        ),
        Column("number", N_("document|Number"), on_screen=False),
        Column("due_on", N_("Due date"), Kind.DAY, on_screen=False),
        amount("debit", N_("Debit")),
        amount("credit", N_("Credit")),
        Column("balance", N_("Balance"), Kind.AMOUNT, currency=lambda _line: currency, custom=True),
    )
    totals = {
        "debit": {currency: sum(line.debit for line in lines)},
        "credit": {currency: sum(line.credit for line in lines)},
    }
    title = f"{_('Statement of account')} {customer.code} {currency}"
    return Listing(title, columns, lines, totals=totals, name=currency.lower())
