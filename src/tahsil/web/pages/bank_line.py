"""One bank line, and everything that a person can decide about it."""

from decimal import Decimal
from functools import partial
from typing import Any

import msgspec

from tahsil.banking import decisions, overview, payouts, queue, splitting
from tahsil.banking.lines import UNDECIDED
from tahsil.banking.matching.values import Kind
from tahsil.banking.posting import Part
from tahsil.banking.recorded import Recorded
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.people.roles import Permission
from tahsil.serving import bank_queue
from tahsil.web.forms import Amount
from tahsil.web.pages.bank import cards_of
from tahsil.web.routing import action, page, preview
from tahsil.web.visit import Done, View, Visit

DECIDE = Permission.RECORD_PAYMENTS


class Search(msgspec.Struct):
    customer_id: int | None = None
    also: list[int] = []
    add: int | None = None
    q: str = ""


@page("/bank/{id:int}", Permission.READ_COMPANY)
async def line(visit: Visit, id: int) -> View | Done:
    search = visit.filters(Search)
    if search.add:
        return Done(url=visit.url(also=[*search.also, search.add], add=None, add__shown=None))
    await bank_queue.catch_up(visit, lambda tx: [queue.get(tx, id)])
    return await visit.read(partial(_line, id, search))


def _line(id: int, search: Search, tx: Tx) -> View:
    row = queue.get(tx, id)
    values: dict[str, Any] = {"offers": [], "recorded": [], "in_transit": []}
    if row.status in UNDECIDED:
        ids = [id for id in (search.customer_id or row.customer_id, *search.also) if id]
        values["offers"] = splitting.offers(tx, row, ids, search.q)
        if search.customer_id:
            asked = row, [search.customer_id]
            values["recorded"] = Recorded(tx, [asked]).like(*asked)
    elif decisions.is_open_payout(row):
        values["in_transit"] = payouts.in_transit(tx, row)[-300:]
    payment_ids = overview.payments_of(tx, id)
    return View("bank/line.html", payment_ids=payment_ids, **cards_of(tx, [row]), **values)


def _done(visit: Visit, id: int, text: str) -> Done:
    """From a line's own page the work goes on in the queue."""
    came_from = str(visit.typed.get("_page", [""])[0])
    url = "/bank" if came_from.startswith(f"/bank/{id}") else None
    return Done(text, url=url, undo=f"/bank/{id}/undo")


def _matched(visit: Visit, id: int) -> Done:
    row = queue.get(visit.tx, id)
    amount = format_money(row.amount, row.currency)
    if row.customer_id is None:
        return _done(visit, id, _("{amount} is matched.", amount=amount))
    name = customers.get(visit.tx, row.customer_id).name
    return _done(visit, id, _("{amount} is matched to {name}.", amount=amount, name=name))


class Rated(msgspec.Struct, kw_only=True):
    rate: Decimal | None = None


class Accepted(Rated):
    rank: int
    version: str


@action("/bank/{id:int}/accept", DECIDE)
def accept(visit: Visit, id: int, form: Accepted) -> Done:
    decisions.accept(visit.tx, id, form.rank, version=form.version, rate=form.rate)
    return _matched(visit, id)


@action("/bank/{id:int}/accept-with-fee", Permission.MANAGE)
def accept_with_fee(visit: Visit, id: int, form: Accepted) -> Done:
    decisions.accept(
        visit.tx, id, form.rank, version=form.version, rate=form.rate, write_off_fee=True
    )
    return _matched(visit, id)


class TypedPart(msgspec.Struct):
    customer_id: int
    invoice_id: int | None = None
    amount: Amount = 0


class Split(Rated):
    parts: list[TypedPart]


@action("/bank/{id:int}/assign", DECIDE)
def assign(visit: Visit, id: int, form: Split) -> Done:
    parts = [Part(p.customer_id, p.amount, p.invoice_id) for p in form.parts if p.amount]
    decisions.assign(visit.tx, id, parts, form.rate)
    return _matched(visit, id)


@preview("/bank/{id:int}/rest", DECIDE)
def rest(visit: Visit, id: int, form: Split) -> View:
    row = queue.get(visit.tx, id)
    return View("bank/rest.html", line=row, rest=row.amount - sum(p.amount for p in form.parts))


class Credit(Rated):
    customer_id: int


@action("/bank/{id:int}/credit", DECIDE)
def leave_as_credit(visit: Visit, id: int, form: Credit) -> Done:
    decisions.leave_as_credit(visit.tx, id, form.customer_id, form.rate)
    return _matched(visit, id)


class Chosen(msgspec.Struct):
    entries: list[int]


@action("/bank/{id:int}/link", DECIDE)
def link(visit: Visit, id: int, form: Chosen) -> Done:
    decisions.link(visit.tx, id, form.entries)
    return _matched(visit, id)


@action("/bank/{id:int}/clear", DECIDE)
def clear_cards(visit: Visit, id: int, form: Chosen) -> Done:
    decisions.clear_cards(visit.tx, id, form.entries)
    return Done(_("The card payments are marked as paid out."), undo=f"/bank/{id}/undo")


@action("/bank/{id:int}/park", DECIDE)
def park(visit: Visit, id: int, form: Rated) -> Done:
    decisions.park(visit.tx, id, form.rate)
    return _done(visit, id, _("Parked as money from an unknown sender."))


class Aside(msgspec.Struct):
    kind: Kind = Kind.OTHER


@action("/bank/{id:int}/set-aside", DECIDE)
def set_aside(visit: Visit, id: int, form: Aside) -> Done:
    decisions.set_aside(visit.tx, id, form.kind)
    if form.kind in payouts.KINDS:  # its page now asks for the card payments
        return Done(_("The line is set aside."), f"/bank/{id}", f"/bank/{id}/undo")
    return _done(visit, id, _("The line is set aside."))


@action("/bank/{id:int}/undo", DECIDE)
def undo(visit: Visit, id: int) -> Done:
    decisions.undo(visit.tx, id)
    return Done(_("The line is back in the queue."))
