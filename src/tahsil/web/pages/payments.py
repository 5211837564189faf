"""Tahsilatlar: the list, one payment, and the ways to give money back or put it right."""

from typing import Any

from litestar import Response
from msgspec import Struct

from tahsil.banking import overview as bank
from tahsil.core.days import format_day
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import format_money
from tahsil.files.table import Kind
from tahsil.ledger import kinds
from tahsil.lookup import payment_list
from tahsil.lookup.paging import Window
from tahsil.lookup.payment_list import Listed
from tahsil.payments import by_hand, corrections, methods, service
from tahsil.people.roles import Permission
from tahsil.serving.downloads import download
from tahsil.web import slots
from tahsil.web.listing import Column, Listing, Totals
from tahsil.web.office import documents, lists, payment_view
from tahsil.web.office.money_forms import MoneyForm
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

slots.section(40, "/payments", N_("section|Payments"), "banknote")

_NUMBERS_SHOWN = 2
_TABS = {
    "all": N_("tab|All"),
    "unapplied": N_("tab|Not fully applied"),
    "refunds": N_("tab|Money out"),
    "reversed": N_("tab|Reversed"),
}


class ReasonForm(Struct):
    reason: str = ""


class CreditForm(Struct):
    invoice_id: int | None = None
    source_id: int | None = None


def _what_it_paid(row: Listed) -> str:
    numbers = ", ".join(part.number for part in row.paid[:_NUMBERS_SHOWN])
    more = len(row.paid) - _NUMBERS_SHOWN
    return f"{numbers} +{more}" if more > 0 else numbers


def _remark(row: Listed) -> str | None:
    payment = row.payment
    if payment.reversed_on:
        return _("payment|Reversed")
    if row.credit:
        return f"{_('Left as credit')}: {format_money(row.credit, payment.currency)}"
    return None if payment.kind == kinds.PAYMENT else kinds.label(payment.kind)


_COLUMNS = (
    Column("paid_on", N_("Date"), Kind.DAY, value=lambda row: row.payment.paid_on, sortable=True),
    Column("code", N_("Customer code"), value=lambda r: r.payment.customer_code, on_screen=False),
    Column(
        "customer",
        N_("Customer"),
        value=lambda row: row.payment.customer_name,
        link=lambda row: f"/payments/{row.payment.id}",
        sortable=True,
    ),
    Column(
        "method",
        N_("Payment method"),
        value=lambda row: documents.method_of(row.payment),
        note=lambda row: row.payment.receipt_number,
        css="wide-only nowrap",
    ),
    Column(
        "paid",
        N_("Applied to"),
        value=_what_it_paid,
        note=_remark,
        css="wide-only",
        in_export=False,
    ),
    Column(
        "all_paid",
        N_("Applied to"),
        value=lambda r: ", ".join(p.number for p in r.paid),
        on_screen=False,
    ),
    Column("remark", N_("Status"), value=_remark, on_screen=False),
    Column(
        "reference", N_("payment|Reference"), value=lambda r: r.payment.reference, on_screen=False
    ),
    Column(
        "amount",
        N_("Amount"),
        Kind.AMOUNT,
        value=lambda row: 0 if row.payment.reversed_on else row.signed,
        currency=lambda row: row.payment.paid_in,
        total=True,
        sortable=True,
        custom=True,
    ),
)


@page("/payments", Permission.READ)
def every(visit: Visit) -> View:
    chosen, values = lists.read_filter(visit, tuple(_TABS))
    method = visit.query.get("method") if visit.query.get("method") in methods.LABELS else None
    found = payment_list.find(visit.tx, chosen, method)

    def tally() -> tuple[int, Totals]:
        sums = payment_list.totals(found)
        return sums.rows, {"amount": sums.amount}

    listing = Listing(
        _("section|Payments"),
        _COLUMNS,
        lambda *window: payment_list.listed(found, Window(*window)),
        tally=tally,
        is_long=found.is_long(),
        sort="-paid_on",
    )
    return View(
        "payments/list.html",
        listing=listing,
        tabs=[(name, _(label)) for name, label in _TABS.items()],
        methods=[(name, _(label)) for name, label in methods.LABELS.items()],
        **values | {"is_whole": values["is_whole"] and not method},
    )


@page("/payments/{id:int}", Permission.READ)
def one(visit: Visit, id: int) -> View:
    return View("payments/payment.html", **payment_view.context(visit.tx, id))


@page("/payments/{id:int}/pdf", Permission.READ)
def pdf(visit: Visit, id: int) -> Response[Any]:
    from tahsil.printouts import receipt

    payment = service.get(visit.tx, id)
    name = f"{_('action|Receipt')} {payment.receipt_number or payment.paid_on}.pdf"
    return download(name, "application/pdf", receipt.pdf(visit.tx, id), inline=True)


@action("/payments/{id:int}/reverse", Permission.RECORD_PAYMENTS)
def reverse(visit: Visit, id: int, form: ReasonForm) -> Done:
    by_hand.reverse(visit.tx, id, corrections.checked_reason(form.reason))
    return Done(_("It is reversed."), f"/payments/{id}")


@action("/payments/{id:int}/refund", Permission.MANAGE)
def refund(visit: Visit, id: int, form: MoneyForm) -> Done:
    return _moved(by_hand.refund(visit.tx, id, form.typed()), _("The refund is recorded."))


class RecoveryForm(MoneyForm, kw_only=True):
    is_other_money: bool = False


@action("/payments/recover/{id:int}", Permission.RECORD_PAYMENTS)
def recover(visit: Visit, id: int, form: RecoveryForm) -> Done:
    tx, typed = visit.tx, form.typed()
    recovery = service.get(tx, by_hand.recover(tx, id, typed))
    if not form.is_other_money and (posted := bank.posted_like(tx, recovery.customer_id, typed)):
        message = _(
            "The bank line of {day} has posted this money as a payment. Undo that line under "
            "Bank first, or say that this is other money.",
            day=format_day(posted[0].booked_on),
        )
        raise Refusal(message)  # which takes the recovery back with it
    return _moved(recovery.id, _("The recovery is recorded."))


@action("/payments/{id:int}/round-off", Permission.RECORD_PAYMENTS)
def round_off(visit: Visit, id: int) -> Done:
    undo = documents.undo_of(corrections.round_off(visit.tx, id))
    return Done(_("The rounding difference is posted."), undo=undo)


@action("/customers/{id:int}/apply-credit", Permission.RECORD_PAYMENTS)
def apply_credit(visit: Visit, id: int, form: CreditForm) -> Done:
    first, *others = corrections.apply_credit(visit.tx, id, form.invoice_id, form.source_id)
    return Done(_("The credit is applied."), undo=None if others else documents.undo_of(first))


@action("/payments/corrections/{id:int}/reverse", Permission.MANAGE)
def reverse_correction(visit: Visit, id: int) -> Done:
    corrections.reverse(visit.tx, id)
    return Done(_("It is reversed."))


def _moved(id: int, text: str) -> Done:
    return Done(text, f"/payments/{id}", undo=f"/payments/{id}/reverse")
