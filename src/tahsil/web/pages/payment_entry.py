"""Recording a payment by hand and sharing it among invoices, with the outcome shown beforehand."""

from typing import Any

from msgspec import Struct

from tahsil.banking import overview as bank
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_amount, format_money
from tahsil.core.spelling import CURRENCIES
from tahsil.customers import service as customers
from tahsil.db.transaction import Tx
from tahsil.invoices import service as invoices
from tahsil.ledger import kinds, settling
from tahsil.payments import by_hand, sharing
from tahsil.payments.sharing import Debt
from tahsil.people.roles import Permission
from tahsil.web import forms
from tahsil.web.office import documents, money_forms
from tahsil.web.office.money_forms import MoneyForm, Share, SharesForm
from tahsil.web.routing import action, page, preview
from tahsil.web.visit import Done, View, Visit

RECORD = Permission.RECORD_PAYMENTS


class Start(Struct):
    customer_id: int | None = None
    invoice_id: int | None = None


class DebtsForm(SharesForm, kw_only=True):
    customer_id: int | None = None
    currency: str = LIRA
    settles: str = LIRA


class PaymentForm(MoneyForm, kw_only=True):
    customer_id: int
    ticked: list[int]
    shares: list[Share]
    advance: bool = False
    is_other_money: bool = False


@page("/payments/new", RECORD)
def new(visit: Visit) -> View:
    tx, start = visit.tx, visit.filters(Start)
    values: dict[str, Any] = {"date": tx.today}
    customer = None if start.customer_id is None else customers.kept(tx, start.customer_id)
    form = DebtsForm(customer_id=customer and customer.id, ticked=[], shares=[])
    if start.invoice_id is not None:
        invoice = invoices.get(tx, start.invoice_id)
        customer = customers.kept(tx, invoice.customer_id)
        owed = sum(d.amount for d in sharing.open_debts(tx, customer.id) if d.id == invoice.id)
        values |= {
            "amount": owed or None,
            "currency": invoice.currency,
            "settles": invoice.currency,
        }
        form = DebtsForm(
            customer_id=customer.id, currency=invoice.currency, ticked=[invoice.id], shares=[]
        )
    if visit.forms.refused and "shares.0.invoice_id" in visit.forms.typed:
        form = forms.read(DebtsForm, visit.forms.typed)
    options = {"currencies": CURRENCIES, **money_forms.options(tx)}
    return View(
        "payments/form.html", values=values, customer=customer, **options, **_debts(tx, form)
    )


@preview("/payments/preview/invoices", RECORD)
def open_invoices(visit: Visit, form: DebtsForm) -> View:
    return View("payments/allocation.html", **_debts(visit.tx, form))


@preview("/payments/preview", RECORD)
def outcome(visit: Visit, form: PaymentForm) -> View:
    tx, typed = visit.tx, form.typed()
    shown = by_hand.preview(tx, form.customer_id, typed, _choice(tx, form), advance=form.advance)
    money, planned = shown.money, dict[int, int]()
    for item, part in shown.plan:
        planned[item.document_id] = planned.get(item.document_id, 0) + part
    return _outcome(
        planned,
        money.amount,
        money.currency,
        warnings=shown.warnings,
        bank_lines=bank.lines_like(tx, form.customer_id, typed),
        is_other_money=form.is_other_money,
    )


@action("/payments/new", RECORD)
def record(visit: Visit, form: PaymentForm) -> Done:
    tx, typed = visit.tx, form.typed()
    choice = _choice(tx, form)
    if not form.is_other_money and bank.lines_like(tx, form.customer_id, typed):
        message = _(
            "The bank statement has a line like this. Match it, or say that this is other money."
        )
        raise Refusal(message)
    id = by_hand.record(tx, form.customer_id, typed, choice, advance=form.advance)
    text = _(
        "{amount} from {name} is recorded.",
        amount=format_money(typed.amount, typed.currency),
        name=customers.get(tx, form.customer_id).name,
    )
    return Done(text, f"/payments/{id}", undo=f"/payments/{id}/reverse")


@page("/payments/{id:int}/reallocate", RECORD)
def show_allocation(visit: Visit, id: int) -> View:
    tx = visit.tx
    credit = sharing.credit_of(tx, id)
    shares = [Share(key, format_amount(part)) for key, part in credit.paid.items()]
    form = SharesForm(ticked=[], shares=shares)
    if visit.forms.refused:
        form = forms.read(SharesForm, visit.forms.typed)
    return View(
        "payments/reallocate.html",
        customer=customers.get(tx, credit.source.customer_id),
        available=credit.available,
        document_url=documents.url_of(credit.source),
        document_title=kinds.label(credit.source.kind),
        **_table(credit.debts, credit.source.currency, form),
    )


@preview("/payments/{id:int}/reallocate/preview", RECORD)
def reallocation(visit: Visit, id: int, form: SharesForm) -> View:
    credit = sharing.credit_of(visit.tx, id)
    return _outcome(_shares(credit, form), credit.available, credit.source.currency)


@action("/payments/{id:int}/reallocate", RECORD)
def reallocate(visit: Visit, id: int, form: SharesForm) -> Done:
    credit = sharing.credit_of(visit.tx, id)
    url = documents.url_of(credit.source)
    if entry_id := by_hand.reallocate(visit.tx, id, _shares(credit, form)):
        return Done(_("It is reallocated."), url, undo=documents.undo_of(entry_id))
    return Done(_("The allocation is as it was."), url, tone="info")


def _shares(credit: sharing.Credit, form: SharesForm) -> dict[int, int]:
    typed = money_forms.typed_amounts(form.shares)
    return sharing.shares(
        credit.debts, credit.available, credit.source.currency, form.ticked, typed
    )


def _choice(tx: Tx, form: PaymentForm) -> settling.Choice:
    typed = money_forms.typed_amounts(form.shares)
    customers.get(tx, form.customer_id)
    if not typed and not form.ticked:
        return None
    money = by_hand.money_of(tx, form.typed())
    debts = sharing.open_debts(tx, form.customer_id)
    return sharing.shares(debts, money.amount, money.currency, form.ticked, typed)


def _debts(tx: Tx, form: DebtsForm) -> dict[str, Any]:
    customer = None if form.customer_id is None else customers.get(tx, form.customer_id)
    debts = sharing.open_debts(tx, customer.id) if customer else []
    currency = form.settles if form.currency == LIRA else form.currency
    return _table(debts, currency, form) | {"has_customer": bool(customer)}


def _table(debts: list[Debt], currency: str, form: SharesForm) -> dict[str, Any]:
    typed = {share.invoice_id: share.amount for share in form.shares if share.amount}
    own = [debt for debt in debts if debt.currency == currency]
    chosen = {*form.ticked, *typed}
    shown = [d for place, d in enumerate(own) if place < money_forms.ROWS_SHOWN or d.id in chosen]
    return {
        "debts": shown,
        "currency": currency,
        "ticked": form.ticked,
        "typed": typed,
        "hidden_count": len(own) - len(shown),
        "other_currencies": sorted({debt.currency for debt in debts} - {currency}),
        "has_customer": True,
    }


def _outcome(planned: dict[int, int], amount: int, currency: str, **more: Any) -> View:
    applied = sum(planned.values())
    steps = [
        (_("Applied to invoices"), applied),
        (_("Left as credit"), amount - applied),
        (_("Total"), amount),
    ]
    shown = {str(id): format_amount(part) for id, part in planned.items() if part}
    values: dict[str, Any] = {"warnings": [], "bank_lines": []} | more
    return View("payments/outcome.html", planned=shown, steps=steps, currency=currency, **values)
