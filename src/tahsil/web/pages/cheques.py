"""The portfolio, its calendar, bordros, and a cheque's own page."""

import calendar
from datetime import date
from typing import Any

import msgspec
from litestar import Response

from tahsil.cheques import history, portfolio, searching
from tahsil.cheques.receiving import title_of
from tahsil.cheques.states import (
    BORDRO_NAMES,
    KIND_NAMES,
    STEP_NAMES,
    UNCLEARED,
    State,
    Step,
    state_name,
    steps_from,
)
from tahsil.cheques.states import Kind as PaperKind
from tahsil.core.calendar import is_business_day
from tahsil.core.days import ONE_DAY
from tahsil.core.i18n import N_, _
from tahsil.core.money import format_money
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.files.table import Kind
from tahsil.ledger import balances
from tahsil.people.roles import Permission
from tahsil.reports.chart import month_name
from tahsil.reports.periods import month_start
from tahsil.serving.downloads import download
from tahsil.web import slots
from tahsil.web.drawer import CUSTOMER, by_currency, chosen_customer, paged
from tahsil.web.listing import Column, Listing
from tahsil.web.routing import page
from tahsil.web.slots import Moment
from tahsil.web.visit import View, Visit

slots.section(
    70,
    "/cheques",
    N_("Cheques and notes"),
    "wallet-cards",
    waiting=portfolio.count_for_badge,
    also=("/bordros", "/risk"),
)

_TONES = {
    State.AT_BANK: "info",
    State.COLLATERAL: "info",
    State.ENDORSED: "info",
    State.COLLECTED: "good",
    State.BOUNCED: "bad",
}
_MONTHS_SHOWN = 4


def _state(row: Row) -> State:
    return State(getattr(row, "shown_state", row.state))


_COLUMNS = [
    Column(
        "serial",
        N_("Serial number"),
        value=title_of,
        sortable=True,
        link=lambda row: f"/cheques/{row.id}",
        note=lambda row: row.bank,
        css="nowrap",
    ),
    Column("bank", N_("Bank"), on_screen=False),
    Column(
        "customer_name",
        CUSTOMER.title,
        sortable=True,
        link=CUSTOMER.link,
        note=lambda row: None if row.is_own else row.drawer,
        css="wide-only",
    ),
    Column("drawer", N_("Drawer"), on_screen=False),
    Column("received_on", N_("Received on"), Kind.DAY, sortable=True, css="wide-only"),
    Column("maturity", N_("Maturity"), Kind.DAY, sortable=True, due=lambda r: r.state in UNCLEARED),
    Column(
        "state",
        N_("Status"),
        value=lambda row: state_name(_state(row), row.kind),
        sortable=True,
        tone=lambda row: _TONES.get(_state(row), "neutral"),
        note=lambda row: row.holder if _state(row) == row.state else None,
        css="wide-only",
    ),
    Column("holder", N_("Held by"), on_screen=False),
    Column("amount", N_("Amount"), Kind.AMOUNT, sortable=True, total=True),
]


class Filters(msgspec.Struct):
    q: str = ""
    state: str | None = None
    kind: PaperKind | None = None
    first: date | None = msgspec.field(default=None, name="from")
    last: date | None = msgspec.field(default=None, name="to")
    as_of: date | None = None


class Month(msgspec.Struct):
    month: date | None = None


def kind_options() -> list[tuple[str, str]]:
    return [(str(kind), _(name)) for kind, name in KIND_NAMES.items()]


def _labelled(steps: list[Step]) -> list[tuple[str, str]]:
    return [(str(step), _(STEP_NAMES[step])) for step in steps]


@page("/cheques", Permission.READ)
def every(visit: Visit) -> View:
    tx, typed, customer = visit.tx, visit.filters(Filters), chosen_customer(visit)
    kind, customer_id = typed.kind and str(typed.kind), customer.id if customer else None
    wanted = searching.Filter(
        typed.state, kind, customer_id, typed.first, typed.last, typed.as_of, typed.q
    )
    listing = paged(
        visit,
        _("Cheques and notes"),
        _COLUMNS,
        searching.pages(wanted),
        wanted.values(),
        totals=lambda: {"amount": searching.totals(tx, wanted)},
        sort="maturity",
    )
    return View(
        "cheques/list.html",
        listing=listing,
        customer=customer,
        as_of=typed.as_of,
        by_state=portfolio.by_state(tx),
        to_present=portfolio.to_present(tx),
        steps=_labelled(steps_from(State(typed.state)) if typed.state in UNCLEARED else [*Step]),
        state_options=[
            (searching.HELD_STATES, _("All but the endorsed")),
            *((str(state), state_name(state)) for state in State),
            (searching.ANY_STATE, _("Every status")),
        ],
        kind_options=kind_options(),
        state_name=state_name,
    )


@page("/cheques/calendar", Permission.READ)
def maturities(visit: Visit) -> View:
    first = month_start(visit.filters(Month).month or visit.tx.today)
    last = month_start(first, _MONTHS_SHOWN) - ONE_DAY
    by_day = {row.maturity: row for row in portfolio.held_by_maturity(visit.tx, first, last)}
    weeks = list(calendar.Calendar().itermonthdates(first.year, first.month))
    days = [day if day.month == first.month else None for day in weeks]
    months = []
    for start in (month_start(first, later) for later in range(_MONTHS_SHOWN)):
        own = [row for day, row in by_day.items() if month_start(day) == start]
        lira, number = sum(row.lira for row in own), sum(row.number for row in own)
        months.append((month_name(start), lira, number, f"/cheques/calendar?month={start}"))
    return View(
        "cheques/calendar.html",
        month_name=month_name(first),
        previous=month_start(first, -1),
        following=month_start(first, 1),
        weekdays=[month_name(day, "EEE") for day in weeks[:7]],
        days=[(day, by_day.get(day), not (day and is_business_day(day))) for day in days],
        months=months,
    )


@page("/cheques/{id:int}", Permission.READ)
def one(visit: Visit, id: int) -> View:
    tx = visit.tx
    cheque = portfolio.get(tx, id)
    state, moments = State(cheque.state), [_moment(cheque, e) for e in history.events_of(tx, id)]
    return View(
        "cheques/one.html",
        title=title_of(cheque),
        cheque=cheque,
        customer=customers.get(tx, cheque.customer_id),
        state=state_name(state, cheque.kind),
        tone=_TONES.get(state, "neutral"),
        steps=_labelled(steps_from(state)),
        paid=balances.allocations(tx, balances.of_documents(tx, [id]))[::-1],
        moments=moments[::-1],
    )


def _moment(cheque: Row, event: Row) -> Moment:
    title, icon = state_name(State(event.state), cheque.kind), "arrow-right"
    if event.step == history.UNDO:
        title, icon = _("Undone; back to “{state}”", state=title), "undo-2"
    paid = event.paid and _("{amount} was paid", amount=format_money(event.paid, cheque.currency))
    text = " · ".join(filter(None, (event.holder, paid, event.note)))
    url = f"/bordros/{event.bordro_id}" if event.bordro_id else None
    tone = "neutral" if event.is_undone else _TONES.get(event.state, "neutral")
    return Moment(event.day, title, text, icon, tone, url, event.author)


@page("/bordros", Permission.READ)
def bordros(visit: Visit) -> View:
    columns = [
        Column(
            "number",
            N_("Bordro"),
            sortable=True,
            link=lambda row: f"/bordros/{row.id}",
            css="nowrap",
        ),
        Column("day", N_("Date"), Kind.DAY, css="wide-only"),
        Column("step", N_("Kind"), value=lambda row: _(BORDRO_NAMES[row.step]), css="wide-only"),
        Column("other", N_("From or to"), value=lambda row: row.customer_name or row.holder),
        Column("size", N_("Number of cheques"), Kind.NUMBER, css="wide-only"),
        Column("lira", N_("Amount"), Kind.MONEY),
    ]
    listing = paged(visit, _("Bordros"), columns, searching.BORDROS, sort="-number")
    return View("cheques/bordros.html", listing=listing)


@page("/bordros/{id:int}", Permission.READ)
def bordro(visit: Visit, id: int) -> View:
    found, listed = portfolio.bordro(visit.tx, id)
    standing, average = portfolio.standing(listed)
    totals = {"amount": by_currency(standing, "amount")}
    return View(
        "cheques/bordro.html",
        title=_(BORDRO_NAMES[found.step]),
        bordro=found,
        other=listed[0].customer_name if found.customer_id else found.holder,
        average=average,
        listing=Listing(found.number, _COLUMNS, standing, totals=totals, sort="maturity"),
    )


@page("/bordros/{id:int}/pdf", Permission.READ)
def bordro_pdf(visit: Visit, id: int) -> Response[Any]:
    from tahsil.printouts.bordro import pdf

    name = f"{portfolio.bordro(visit.tx, id)[0].number}.pdf"
    return download(name, "application/pdf", pdf(visit.tx, id), inline=True)


@slots.fills("customer.side", order=35)
def uncleared_panel(visit: Visit, customer: Row) -> View | None:
    uncleared = portfolio.uncleared_of(visit.tx, customer.id)
    if not uncleared:
        return None
    return View("cheques/panel.html", customer=customer, cheques=uncleared, title_of=title_of)


@slots.fills("dashboard.today", order=30)
def todays_work(visit: Visit) -> View | None:
    matured = portfolio.past_maturity(visit.tx, visit.tx.today)
    if not matured.number:
        return None
    return View("cheques/today.html", matured=matured, to_present=portfolio.to_present(visit.tx))
