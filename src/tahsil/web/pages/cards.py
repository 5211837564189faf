"""Card payments in the back office: the list, one payment's story, refunds and conflicts."""

from decimal import Decimal
from typing import Literal

import msgspec

from tahsil.cards import (
    accounts,
    conflicts,
    links,
    payouts,
    polling,
    receipts,
    refunds,
    standing,
    valuing,
)
from tahsil.cards.providers.base import ReturnKind
from tahsil.core.i18n import N_, _
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.files.table import Kind
from tahsil.invoices.service import is_debt
from tahsil.messaging.paying import has_public_address
from tahsil.people.roles import Permission
from tahsil.web import slots
from tahsil.web.forms import Amount
from tahsil.web.listing import ROWS_TALLIED_AT_ONCE, Column, Listing
from tahsil.web.routing import action, page
from tahsil.web.slots import Moment
from tahsil.web.visit import Done, View, Visit

_TONES = {"paid": "good", "open": "info", "held": "warn", "failed": "bad", "refused": "bad"}
_RETURN_TONES = {"done": "neutral", "failed": "bad"}


def _conflicts_waiting(tx: Tx) -> int:
    return 0 if tx.rep_id else conflicts.count_waiting(tx)


slots.section(45, "/cards", N_("Card payments"), "credit-card", waiting=_conflicts_waiting)

_COLUMNS = [
    Column("created_at", N_("Date"), Kind.INSTANT, sortable=True, css="wide-only nowrap"),
    Column(
        "customer",
        N_("Customer"),
        sortable=True,
        link=lambda row: f"/cards/{row.id}",
        note=lambda row: row.description,
    ),
    Column("description", N_("pay|For"), on_screen=False),
    Column(
        "provider",
        N_("card|Provider"),
        value=lambda row: accounts.PROVIDERS[row.provider].title,
        note=lambda row: row.card,
        css="wide-only",
    ),
    Column("instalments", N_("pay|Instalments"), Kind.NUMBER, css="wide-only"),
    Column(
        "state",
        N_("Status"),
        value=lambda row: _(standing.STATES[row.state]),
        tone=lambda row: _TONES.get(row.state, "neutral"),
    ),
    Column("fee", N_("card|Commission"), Kind.AMOUNT, total=True, css="wide-only"),
    Column("amount", N_("Amount"), Kind.AMOUNT, sortable=True, total=True),
]


class Filters(msgspec.Struct):
    tab: Literal["paid", "unpaid", "all"] = "paid"
    q: str = ""


@page("/cards", Permission.READ)
def every(visit: Visit) -> View:
    tx, filters = visit.tx, visit.filters(Filters)
    search = standing.Search(tx, filters.tab, filters.q)
    title, is_long = _("Card payments"), search.has_more_than(ROWS_TALLIED_AT_ONCE)
    listing = Listing(
        title, _COLUMNS, search.rows, tally=search.totals, is_long=is_long, sort="-created_at"
    )
    waiting = payouts.waiting(tx) if visit.may(Permission.READ_COMPANY) else {}
    return View(
        "cards/list.html",
        listing=listing,
        in_transit=sum(lira for name, lira in waiting.items() if name in accounts.PROVIDERS),
        conflicts=_conflicts_waiting(tx),
    )


@page("/cards/of-payment/{id:int}", Permission.READ)
def of_payment(visit: Visit, id: int) -> Done:
    return Done(url=f"/cards/{standing.checkout_of_payment(visit.tx, id)}")


@page("/cards/{id:int}", Permission.READ)
def one(visit: Visit, id: int) -> View:
    found = standing.of(visit.tx, id)
    checkout = found.checkout
    return View(
        "cards/one.html",
        standing=found,
        state=(_(standing.STATES[found.state]), _TONES.get(found.state, "neutral")),
        customer=customers.kept(visit.tx, checkout.customer_id),
        provider=accounts.PROVIDERS[checkout.provider],
        returns=[_return_line(row) for row in found.returns],
        conflicts=[(row, *conflicts.describe(row, checkout.currency)) for row in found.conflicts],
        moments=slots.newest_first(_moments(found)),
    )


def _return_line(row: Row) -> dict[str, object]:
    return {
        "row": row,
        "title": _(standing.RETURN_KINDS[row.kind]),
        "state": (standing.return_label(row), _RETURN_TONES.get(row.state, "warn")),
        "is_in_doubt": refunds.is_in_doubt(row),
        "can_be_won": refunds.can_be_won(row),
    }


def _moments(found: standing.Standing) -> list[Moment]:
    """Of those at the same instant, the later step comes first."""
    moments = []
    if receipt := found.receipt:
        source = _(standing.SOURCES[receipt.source])
        moments.append(
            Moment(receipt.received_at, _("Entered in the books"), source, "check", "good")
        )
    for event in found.events:
        moments.append(Moment(event.received_at, _("Notification received"), icon="webhook"))
    return [*moments, Moment(found.checkout.created_at, _("Payment started"), icon="credit-card")]


@action("/cards/{id:int}/ask", Permission.RECORD_PAYMENTS)
async def ask_provider(visit: Visit, id: int) -> Done:
    await polling.reconcile(visit.writer, visit.company_id, id, receipts.POLL)
    return Done(_("The provider was asked. This page shows its answer."), f"/cards/{id}")


class ReturnForm(msgspec.Struct):
    amount: Amount
    reason: str = ""
    fee: Amount = 0
    kind: ReturnKind = ReturnKind.REFUND


@action("/cards/{id:int}/refund", Permission.MANAGE)
def refund(visit: Visit, id: int, form: ReturnForm) -> Done:
    refunds.request(visit.tx, id, form.amount, reason=form.reason)
    return Done(_("The refund was asked for. The books change when the provider confirms it."))


@action("/cards/{id:int}/returns", Permission.MANAGE)
def record_return(visit: Visit, id: int, form: ReturnForm) -> Done:
    refunds.record_by_hand(visit.tx, id, form.kind, form.amount, fee=form.fee, reason=form.reason)
    return Done(_("Recorded. The customer owes this amount again."))


class Decision(msgspec.Struct):
    went_through: bool


@action("/cards/returns/{id:int}/decide", Permission.MANAGE)
def decide(visit: Visit, id: int, form: Decision) -> Done:
    refunds.decide(visit.tx, id, went_through=form.went_through)
    return Done(_("Saved."))


@page("/cards/conflicts", Permission.READ_COMPANY)
def open_conflicts(visit: Visit) -> View:
    rows = [(row, *conflicts.describe(row, row.currency)) for row in conflicts.waiting(visit.tx)]
    return View("cards/conflicts.html", conflicts=rows)


class Resolution(msgspec.Struct):
    resolution: str


@action("/cards/conflicts/{id:int}/close", Permission.RECORD_PAYMENTS)
def close_conflict(visit: Visit, id: int, form: Resolution) -> Done:
    conflicts.resolve(visit.tx, id, form.resolution)
    return Done(_("Saved."))


class RateForm(msgspec.Struct):
    rate: Decimal | None = None


@action("/cards/{id:int}/rate", Permission.RECORD_PAYMENTS)
def give_rate(visit: Visit, id: int, form: RateForm) -> Done:
    valuing.give_rate(visit.tx, id, form.rate)
    return Done(_("Saved."))


@slots.fills("dashboard.today", Permission.READ_COMPANY, order=60)
def conflicts_today(visit: Visit) -> View | None:
    if not (count := conflicts.count_waiting(visit.tx)):
        return None
    title, url = _("Card conflicts"), "/cards/conflicts"
    return View("cards/today.html", label=title, url=url, count=count, symbol="credit-card")


@slots.fills("customer.side", Permission.NOTE, order=20)
def customer_link(visit: Visit, customer: Row) -> View | None:
    return _link_panel(visit, customer.id, is_customer=True)


@slots.fills("invoice.side", Permission.NOTE, order=20)
def invoice_link(visit: Visit, invoice: Row) -> View | None:
    return _link_panel(visit, invoice.id, is_customer=False) if is_debt(invoice) else None


def _link_panel(visit: Visit, id: int, *, is_customer: bool) -> View | None:
    if not (url := links.url(visit.tx, id)):
        return None
    is_public = has_public_address(visit.tx)
    return View("cards/link.html", url=url, id=id, is_customer=is_customer, is_public=is_public)


@action("/pay-links/{id:int}/revoke", Permission.MANAGE)
def revoke(visit: Visit, id: int) -> Done:
    links.revoke(visit.tx, id)
    return Done(_("The old link no longer works. A new one has taken its place."))
