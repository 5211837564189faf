"""Exchange rates, kur farkı invoices and revaluation."""

from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from typing import Any, Literal, NamedTuple

import msgspec

from tahsil.adjustments import exchange, revaluation
from tahsil.companies import settings
from tahsil.core.days import LAST_DAY, format_day
from tahsil.core.i18n import N_, _
from tahsil.customers import batches
from tahsil.files.table import Kind
from tahsil.monthend.checklist import last_month_end
from tahsil.people.roles import Permission
from tahsil.rates import fetching
from tahsil.rates import service as rates
from tahsil.web.drawer import CURRENCY_OPTIONS, CUSTOMER, by_currency, paged, vat_options
from tahsil.web.forms import Amount
from tahsil.web.listing import Column, Listing
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

_RATES_SHOWN = timedelta(days=366)
_NUMBERS_SHOWN = 3


class RateFilters(msgspec.Struct):
    currency: str = ""
    day: date | None = msgspec.field(default=None, name="date")


class Day(msgspec.Struct):
    day: date = msgspec.field(name="date")


class NewRate(Day):
    currency: str
    rate: Decimal


class Switch(msgspec.Struct):
    is_on: bool


class Dismissal(msgspec.Struct):
    customer_id: int
    side: Literal["gain", "loss"]
    seen: int


class BillForm(Day):
    customer_id: int
    side: Literal["gain", "loss"]
    number: str
    amount: Amount
    vat_rate: Decimal | None = None


class AsOf(msgspec.Struct):
    as_of: date | None = None


class ClosingRate(msgspec.Struct):
    currency: str
    rate: Decimal


class Revaluing(msgspec.Struct):
    as_of: date
    rates: list[ClosingRate]


class Waiting(NamedTuple):
    customer_id: int
    customer_name: str
    amount: int
    pending: exchange.Pending

    @property
    def side(self) -> str:
        return "gain" if self.pending.is_gain else "loss"

    @property
    def numbers(self) -> str:
        sales = self.pending.sales
        numbers = ", ".join(sale.number for sale, _amount in sales[:_NUMBERS_SHOWN])
        return numbers + "…" * (len(sales) > _NUMBERS_SHOWN)

    @property
    def vat(self) -> int | None:
        return self.pending.vat


class Revalued(NamedTuple):
    customer_id: int
    customer_name: str
    currency: str
    amount: int
    cost: int
    rate: Decimal | None
    difference: int | None
    posted: int


def _issuer(is_gain: bool) -> str:
    return _("Gain: you issue it") if is_gain else _("Loss: the customer issues it")


def _rate_column(title: str, rows: Iterable[Any], css: str = "") -> Column:
    """TCMB's four decimals, or as many as the finest rate has."""
    places = (-row.rate.normalize().as_tuple().exponent for row in rows if row.rate)
    return Column("rate", title, Kind.NUMBER, places=max([4, *places]), css=css)


@page("/rates", Permission.READ_COMPANY)
def rate_list(visit: Visit) -> View:
    tx, wanted = visit.tx, visit.filters(RateFilters)
    found = rates.between(tx, wanted.day or tx.today - _RATES_SHOWN, wanted.day or LAST_DAY)
    shown = [row for row in found if wanted.currency in ("", row.currency)]
    columns = [
        Column("day", N_("Date"), Kind.DAY, sortable=True),
        Column("currency", N_("Currency"), sortable=True),
        Column(
            "source",
            N_("rate|Source"),
            css="wide-only",
            value=lambda row: (
                _("TCMB bulletin of {day}", day=format_day(row.bulletin_on))
                if row.bulletin_on
                else _("Entered by hand")
            ),
        ),
        _rate_column(N_("Exchange rate"), shown),
    ]
    return View(
        "adjustments/rates.html",
        listing=Listing(_("Rates"), columns, shown, sort="-day"),
        currencies=CURRENCY_OPTIONS[1:],
        fetches_daily=settings.load(tx, fetching.RateSettings).fetches_daily,
    )


@action("/rates", Permission.RECORD_PAYMENTS)
def set_rate(visit: Visit, form: NewRate) -> Done:
    rates.set_rate(visit.tx, form.currency, form.day, form.rate)
    return Done(_("The rate is saved."))


@action("/rates/fetch", Permission.RECORD_PAYMENTS)
async def fetch(visit: Visit, form: Day) -> Done:
    await fetching.fetch(visit.read, visit.write, form.day)
    return Done(
        _("The rates of {day} are in.", day=format_day(form.day)),
        f"/rates?date={format_day(form.day)}",
    )


@action("/rates/daily", Permission.MANAGE)
def switch_daily(visit: Visit, form: Switch) -> Done:
    fetching.fetch_daily(visit.tx, form.is_on)
    return Done()


@page("/exchange", Permission.READ_COMPANY)
def differences(visit: Visit) -> View:
    last = [
        Column("vat", N_("KDV within it"), Kind.MONEY, css="wide-only"),
        Column("actions", "", custom=True),
    ]
    pending = [
        CUSTOMER,
        Column(
            "side",
            N_("Kind"),
            value=lambda r: _issuer(r.side == "gain"),
            note=lambda r: r.numbers,
            css="wide-only",
        ),
        Column("amount", N_("Exchange differences"), Kind.MONEY, sortable=True),
    ]
    recorded = [
        Column(
            "number",
            N_("Invoice number"),
            value=lambda r: r.number or _("No invoice needed"),
            sortable=True,
        ),
        Column("issued_on", N_("Date"), Kind.DAY, sortable=True, css="wide-only"),
        CUSTOMER,
        Column("side", N_("Kind"), value=lambda row: _issuer(row.is_gain), css="wide-only"),
        Column("payable", N_("Amount"), Kind.MONEY, sortable=True),
        Column(
            "state",
            N_("Status"),
            value=lambda row: _("cheque|Cancelled") if row.is_cancelled else "",
            on_screen=False,
        ),
    ]
    found = exchange.pending(visit.tx)
    owners = batches.by_id(visit.tx, [each.customer_id for each in found])
    rows = [Waiting(e.customer_id, owners[e.customer_id].name, e.amount, e) for e in found]
    return View(
        "adjustments/exchange.html",
        pending=Listing(
            _("Exchange differences still to invoice"), pending + last, rows, sort="-amount"
        ),
        recorded=paged(
            visit,
            _("Recorded invoices"),
            recorded + last,
            exchange.RECORDED,
            sort="-issued_on",
            name="recorded",
        ),
        vat_rates=vat_options(),
    )


@action("/exchange", Permission.RECORD_PAYMENTS)
def record_bill(visit: Visit, form: BillForm) -> Done:
    facts = form.customer_id, form.side == "gain", form.number, form.day, form.amount
    id = exchange.record(visit.tx, exchange.Bill(*facts, vat_rate=form.vat_rate))
    return Done(_("The invoice is recorded, and its KDV posted."), undo=f"/exchange/{id}/cancel")


@action("/exchange/dismiss", Permission.MANAGE)
def dismiss(visit: Visit, form: Dismissal) -> Done:
    id = exchange.dismiss(visit.tx, form.customer_id, form.side == "gain", form.seen)
    return Done(_("Exchange difference left without an invoice"), undo=f"/exchange/{id}/cancel")


@action("/exchange/{id:int}/cancel", Permission.RECORD_PAYMENTS)
def cancel_bill(visit: Visit, id: int) -> Done:
    exchange.cancel(visit.tx, id)
    return Done(_("The step was undone."))


@page("/revaluation", Permission.READ_COMPANY)
def foreign_balances(visit: Visit) -> View:
    tx = visit.tx
    as_of = visit.filters(AsOf).as_of or last_month_end(tx.today)
    found = revaluation.balances_on(tx, as_of)
    closing = revaluation.stored_rates(tx, as_of, found)
    owners = batches.by_id(tx, [each.customer_id for each in found])
    rows = [
        Revalued(
            each.customer_id,
            owners[each.customer_id].name,
            each.currency,
            each.amount,
            each.cost,
            rate := closing[each.currency],
            each.difference(rate) if rate else None,
            each.posted,
        )
        for each in found
    ]
    columns = [
        CUSTOMER,
        Column("amount", N_("Balance"), Kind.AMOUNT),
        Column("cost", N_("Booked value"), Kind.MONEY, sortable=True, css="wide-only"),
        _rate_column(N_("The day's stored rate"), rows, css="wide-only"),
        Column("difference", N_("Difference at that rate"), Kind.MONEY, sortable=True),
        Column("posted", N_("Revalued by"), Kind.MONEY),
    ]
    # Without every currency's rate, a sum of the differences would pass for the whole.
    summed = ("cost", "posted", "difference") if all(closing.values()) else ("cost", "posted")
    totals: dict[str, Any] = {name: sum(getattr(row, name) for row in rows) for name in summed}
    totals["amount"] = by_currency(rows, "amount")
    listing = Listing(_("entry|Currency revaluation"), columns, rows, totals=totals, sort="-cost")
    return View("adjustments/revaluation.html", listing=listing, as_of=as_of, closing=closing)


@action("/revaluation", Permission.LOCK)
def revalue(visit: Visit, form: Revaluing) -> Done:
    if revaluation.revalue(visit.tx, form.as_of, {each.currency: each.rate for each in form.rates}):
        return Done(_("The revaluation is posted, and reversed on the next day."))
    return Done(_("At those rates there is nothing more to post."), tone="info")
