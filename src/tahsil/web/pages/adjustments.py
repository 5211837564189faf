"""Doubtful debts, virman, netting, and merging two records."""

from datetime import date
from decimal import Decimal
from typing import Literal

import msgspec

from tahsil.adjustments import doubtful, merging, transfers
from tahsil.adjustments.tables import doubtful_debts
from tahsil.core.days import format_day
from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA, format_money
from tahsil.db.query import Row
from tahsil.files.table import Kind
from tahsil.invoices import typed_numbers
from tahsil.ledger import balances
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import Item
from tahsil.payments import methods
from tahsil.people.roles import Permission
from tahsil.web import slots
from tahsil.web.drawer import (
    CURRENCY_OPTIONS,
    CUSTOMER,
    chosen_customer,
    paged,
)
from tahsil.web.forms import Amount
from tahsil.web.listing import Column, Totals
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit


class Dated(msgspec.Struct):
    day: date = msgspec.field(name="date")


class Provision(Dated, kw_only=True):
    is_provided_for: bool
    secured: Amount = 0


class Move(Provision, kw_only=True):
    invoices: list[int]
    reason: str
    evidence: str = ""


class Recovery(Dated):
    amount: Amount
    method: Literal["cash", "transfer", "pos"]
    rate: Decimal | None = None


class Loss(Dated):
    amount: Amount
    evidence: str
    not_deductible: bool


class Restoring(Dated):
    reason: str = ""


class Transfer(Dated):
    kind: transfers.Kind
    customer_id: int
    amount: Amount
    to_customer: int | None = None
    currency: str = LIRA
    invoices: str = ""
    note: str = ""


class Merge(msgspec.Struct):
    customer_id: int
    into: int
    despite_tax_ids: bool


@page("/doubtful", Permission.READ_COMPANY)
def cases(visit: Visit) -> View:
    columns = [
        Column("number", N_("Invoice number"), sortable=True, link=lambda r: f"/doubtful/{r.id}"),
        CUSTOMER,
        Column("moved_on", N_("Moved on"), Kind.DAY, sortable=True, css="wide-only"),
        Column("reason", N_("Reason"), note=lambda row: row.evidence, css="wide-only"),
        Column("evidence", N_("Case file"), on_screen=False),
        Column("amount", N_("Still doubtful"), Kind.AMOUNT, sortable=True, total=True),
        Column(
            "provision", N_("Provision"), Kind.MONEY, sortable=True, total=True, css="wide-only"
        ),
    ]

    def totals() -> Totals:
        amounts, provision = doubtful.totals(visit.tx)
        return {"amount": amounts, "provision": provision}

    title = _("Doubtful debts")
    listing = paged(visit, title, columns, doubtful.CASES, totals=totals, sort="-moved_on")
    return View("adjustments/doubtful.html", listing=listing)


@page("/doubtful/new", Permission.MANAGE)
def new_case(visit: Visit) -> View:
    customer, debts = chosen_customer(visit), dict[int, list[Item]]()
    for item in balances.open_items(visit.tx, customer.id) if customer else ():
        if item.role == Role.RECEIVABLE:
            debts.setdefault(item.document_id, []).append(item)
    options = [
        (
            str(id),
            f"{parts[0].number} · {format_money(sum(p.amount for p in parts), parts[0].currency)}",
            _("Due on {day}", day=format_day(parts[0].due_on)),
        )
        for id, parts in debts.items()
    ]
    return View("adjustments/doubtful_new.html", customer=customer, debts=options)


@action("/doubtful/new", Permission.MANAGE)
def move(visit: Visit, form: Move) -> Done:
    grounds = doubtful.Grounds(form.reason, form.evidence, form.is_provided_for, form.secured)
    doubtful.move(visit.tx, form.invoices, grounds, day=form.day)
    return Done(_("The debt is now among the doubtful ones."), "/doubtful")


@page("/doubtful/{id:int}", Permission.READ_COMPANY)
def case(visit: Visit, id: int) -> View:
    ways = [(method, _(methods.LABELS[method])) for method in methods.BY_HAND]
    return View("adjustments/doubtful_case.html", case=doubtful.case(visit.tx, id), methods=ways)


@action("/doubtful/{id:int}/recover", Permission.RECORD_PAYMENTS)
def recover(visit: Visit, id: int, form: Recovery) -> Done:
    payment_id = doubtful.recover(visit.tx, id, form.amount, form.day, form.method, form.rate)
    return Done(
        _("The money is recorded, and the provision follows it."), f"/payments/{payment_id}"
    )


@action("/doubtful/{id:int}/provision", Permission.MANAGE)
def provide(visit: Visit, id: int, form: Provision) -> Done:
    doubtful.provide(visit.tx, id, form.is_provided_for, form.secured, day=form.day)
    return Done(_("The provision is up to date."))


@action("/doubtful/{id:int}/restore", Permission.MANAGE)
def restore(visit: Visit, id: int, form: Restoring) -> Done:
    doubtful.restore(visit.tx, id, day=form.day, reason=form.reason)
    return Done(_("The debt is an ordinary receivable again."))


@action("/doubtful/{id:int}/lose", Permission.MANAGE)
def lose(visit: Visit, id: int, form: Loss) -> Done:
    deductible = not form.not_deductible
    doubtful.lose(
        visit.tx, id, form.amount, evidence=form.evidence, day=form.day, deductible=deductible
    )
    return Done(_("The loss is recorded. It can be reversed from the invoice's page."))


def _transfer_kind(row: Row) -> str:
    names = {"debt": _("Transfer of debt"), "credit": _("Transfer of credit")}
    return names.get(transfers.kind_of(row)) or _("entry|Netting")


@page("/transfers", Permission.READ_COMPANY)
def transfer_list(visit: Visit) -> View:
    columns = [
        Column("number", N_("transfer|Number"), sortable=True, css="nowrap wide-only"),
        Column("day", N_("Date"), Kind.DAY, sortable=True, css="wide-only"),
        Column(
            "kind", N_("Kind"), value=_transfer_kind, note=lambda row: row.note, css="wide-only"
        ),
        CUSTOMER,
        Column(
            "to_name",
            N_("To the customer"),
            link=lambda row: row.to_customer_id and f"/customers/{row.to_customer_id}",
        ),
        Column("amount", N_("Amount"), Kind.AMOUNT, sortable=True),
        Column("reversed_on", N_("transfer|Reversed"), Kind.DAY, on_screen=False),
        Column("actions", "", custom=True),
    ]
    listing = paged(visit, _("Transfers and netting"), columns, transfers.EVERY, sort="-day")
    return View("adjustments/transfers.html", listing=listing)


@page("/transfers/new", Permission.MANAGE)
def new_transfer(visit: Visit) -> View:
    customer = chosen_customer(visit)
    return View("adjustments/transfer_new.html", customer=customer, currencies=CURRENCY_OPTIONS)


@action("/transfers/new", Permission.MANAGE)
def transfer(visit: Visit, form: Transfer) -> Done:
    named = typed_numbers.named_in(visit.tx, form.customer_id, form.invoices)
    part = transfers.Part(form.customer_id, form.amount, form.day, form.currency, named, form.note)
    id = transfers.make(visit.tx, form.kind, part, form.to_customer)
    text = _("{amount} was moved.", amount=format_money(form.amount, form.currency))
    return Done(text, "/transfers", f"/transfers/{id}/reverse")


@action("/transfers/{id:int}/reverse", Permission.MANAGE)
def reverse(visit: Visit, id: int) -> Done:
    transfers.reverse(visit.tx, id)
    return Done(_("The step was undone."))


@page("/merge", Permission.MANAGE)
def merge_form(visit: Visit) -> View:
    return View("adjustments/merge.html", customer=chosen_customer(visit))


@action("/merge", Permission.MANAGE)
def merge(visit: Visit, form: Merge) -> Done:
    merging.merge(visit.tx, form.customer_id, form.into, despite_tax_ids=form.despite_tax_ids)
    return Done(_("The two records are one now."), f"/customers/{form.into}")


@slots.fills("customer.actions", Permission.READ_COMPANY, order=60)
def customer_actions(visit: Visit, customer: Row) -> View | None:
    return None if customer.merged_into_id else View("adjustments/actions.html", customer=customer)


@slots.fills("invoice.actions", Permission.READ_COMPANY, order=60)
def invoice_actions(visit: Visit, invoice: Row) -> View | None:
    is_doubtful = visit.tx.find(doubtful_debts, id=invoice.id)
    return View("adjustments/to_case.html", invoice=invoice) if is_doubtful else None
