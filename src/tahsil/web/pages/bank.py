"""Banka: the review queue, and the lines that have left it."""

from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Any, Literal

import msgspec

from tahsil.banking import learning, overview, queue, wording
from tahsil.banking.lines import OTHER, UNDECIDED, Proposal, proposals_of, version_of
from tahsil.banking.matching.values import Kind
from tahsil.companies import bank_accounts
from tahsil.core.days import FIRST_DAY, LAST_DAY
from tahsil.core.i18n import N_, _
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files import table
from tahsil.people.roles import Permission
from tahsil.serving import bank_queue
from tahsil.web import slots
from tahsil.web.listing import PAGES_MAX, Column, Listing, Totals
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

slots.section(50, "/bank", N_("Bank"), "landmark", waiting=overview.count_waiting)


class Filters(msgspec.Struct):
    status: Literal["review", "applied", "parked", "other"] = "review"
    q: str = ""
    doubtful: bool = False
    kind: Kind | None = None
    first: date = msgspec.field(name="from", default=FIRST_DAY)
    last: date = msgspec.field(name="to", default=LAST_DAY)
    page: int = 1

    @property
    def number(self) -> int:
        return min(max(self.page, 1), PAGES_MAX)


@dataclass(frozen=True, slots=True)
class Card:
    """A line as the queue draws it."""

    line: Row
    account: str
    proposals: list[Proposal]
    version: str


def cards_of(tx: Tx, lines: list[Row]) -> dict[str, Any]:
    """The values that the macros of `ui/bank.html` need."""
    accounts = {account.id: account.name for account in bank_accounts.every(tx)}
    cards = [
        Card(line, accounts[line.account_id], proposals, version_of(proposals))
        for line in lines
        for proposals in [proposals_of(line)]
    ]
    return {"cards": cards, "customers": queue.customers_in(tx, lines), "wording": wording}


@page("/bank", Permission.READ_COMPANY)
async def lines(visit: Visit) -> View:
    filters = visit.filters(Filters)
    if filters.status in UNDECIDED and "export" in visit.query:
        await bank_queue.catch_up_wholly(visit)
    else:
        await bank_queue.catch_up(visit, partial(_undecided, filters))
    return await visit.read(partial(_lines, visit, filters))


def _undecided(filters: Filters, tx: Tx) -> list[Row]:
    """A page of them, and one more if there is a next page."""
    if filters.status not in UNDECIDED:
        return []
    return queue.first_lines(
        tx,
        filters.status,
        skip=(filters.number - 1) * queue.PAGE_SIZE,
        most=queue.PAGE_SIZE + 1,
        only_doubtful=filters.doubtful,
        search=filters.q,
    )


def _lines(visit: Visit, filters: Filters, tx: Tx) -> View:
    values: dict[str, Any] = {"wording": wording}
    if filters.status in UNDECIDED:
        number, rows = filters.number, _undecided(filters, tx)
        values = cards_of(tx, rows[: queue.PAGE_SIZE])
        values["previous_url"] = visit.url(page=number - 1) if number > 1 else None
        values["next_url"] = visit.url(page=number + 1) if len(rows) > queue.PAGE_SIZE else None
    if filters.status not in UNDECIDED or "export" in visit.query:
        values["listing"] = _listing(visit, filters)
    return View(
        "bank/lines.html",
        filters=filters,
        waiting=overview.waiting(tx),
        unknown=overview.unknown_money(tx),
        last_day=overview.last_statement_day(tx),
        newest_id=queue.newest_id(tx),
        **values,
    )


def _listing(visit: Visit, filters: Filters) -> Listing:
    kind = filters.kind.value if filters.kind and filters.status == OTHER else None
    selection = queue.Selection(filters.status, kind, filters.q, filters.first, filters.last)

    def tally() -> tuple[int, Totals]:
        count, totals = selection.totals(visit.tx)
        return count, {"amount": totals}

    about = Column("customer_name", N_("Customer"), note=_invoices, css="wide-only")
    if filters.status == OTHER:
        about = Column(
            "kind", N_("bank|Why"), value=lambda row: _(wording.KINDS[row.kind]), css="wide-only"
        )
    columns = [
        Column("booked_on", N_("Date"), table.Kind.DAY, sortable=True),
        Column(
            "description",
            N_("Description"),
            value=lambda row: row.description or _("No description"),
            sortable=True,
            link=lambda row: f"/bank/{row.id}",
            css="bank-text",
        ),
        about,
        Column("amount", N_("Amount"), table.Kind.AMOUNT, sortable=True, total=True),
    ]
    return Listing(
        _("Bank lines"),
        columns,
        lambda *order: selection.rows(visit.tx, *order),
        tally=tally,
        sort="-booked_on",
    )


def _invoices(row: Row) -> str:
    numbers = [share.number for each in proposals_of(row)[:1] for share in each.shares]
    return ", ".join(numbers[:2]) + (f" +{len(numbers) - 2}" if len(numbers) > 2 else "")


@page("/bank/payers", Permission.READ_COMPANY)
def payers(visit: Visit) -> View:
    columns = [
        Column(
            "value",
            N_("Sender"),
            value=lambda row: row.value.upper(),
            sortable=True,
            css="bank-text",
        ),
        Column(
            "customer_name",
            N_("Customer"),
            sortable=True,
            link=lambda row: f"/customers/{row.customer_id}",
        ),
        Column(
            "matches", N_("Confirmed matches"), table.Kind.NUMBER, sortable=True, css="wide-only"
        ),
        Column("id", "", custom=True),
    ]
    listing = Listing(_("Learned senders"), columns, learning.every(visit.tx), sort="value")
    return View("bank/payers.html", listing=listing)


@action("/bank/payers/{id:int}/forget", Permission.RECORD_PAYMENTS)
def forget_payer(visit: Visit, id: int) -> Done:
    learning.forget(visit.tx, id)
    return Done(_("The sender is forgotten."))


@slots.fills("dashboard.today", Permission.READ_COMPANY, order=20)
def todays_work(visit: Visit) -> View | None:
    waiting, unknown = overview.waiting(visit.tx), overview.unknown_money(visit.tx)
    if not (waiting.lines or unknown.lines):
        return None
    return View("bank/today.html", waiting=waiting, unknown=unknown)


@slots.fills("checklist", Permission.READ_COMPANY, order=40)
def first_statement(visit: Visit) -> slots.Step:
    return slots.Step(
        _("Import a bank statement"),
        _("Tahsil matches the incoming transfers to your invoices."),
        "/imports",
        overview.last_statement_day(visit.tx) is not None,
    )


@slots.fills("customer.notices", Permission.READ_COMPANY)
def likely_payment(visit: Visit, customer: Row) -> View | None:
    found = overview.likely_payments_of(visit.tx, customer.id)
    return View("bank/likely.html", lines=found) if found else None


@slots.fills("payment.side", Permission.READ_COMPANY)
def payments_line(visit: Visit, payment: Row) -> View | None:
    line = overview.line_of(visit.tx, payment.id)
    return View("bank/of_payment.html", line=line) if line else None
