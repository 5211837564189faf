"""Taking cheques in, and moving them on."""

from datetime import date
from decimal import Decimal

import msgspec

from tahsil.cheques import portfolio, receiving, steps
from tahsil.cheques.details import Details
from tahsil.cheques.states import STEP_NAMES, Kind, State, Step, state_name
from tahsil.companies import bank_accounts
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.db.transaction import Tx
from tahsil.invoices import typed_numbers
from tahsil.people.roles import Permission
from tahsil.web.drawer import CURRENCY_OPTIONS, chosen_customer
from tahsil.web.forms import Amount
from tahsil.web.pages.cheques import kind_options
from tahsil.web.routing import action, page, preview
from tahsil.web.visit import Done, View, Visit


class Typed(msgspec.Struct, kw_only=True):
    kind: Kind = Kind.CHEQUE
    serial: str = ""
    maturity: date
    amount: Amount
    bank: str = ""
    branch: str = ""
    account: str = ""
    drawer: str = ""
    drawer_tax_id: str = ""
    drawn_elsewhere: bool = False


class Bordro(msgspec.Struct, kw_only=True):
    customer_id: int
    day: date = msgspec.field(name="date")
    currency: str = LIRA
    cheques: list[Typed]
    invoices: str = ""
    settles: str | None = None
    rate: Decimal | None = None
    note: str = ""
    allow_repeats: bool = False

    def handover(self, tx: Tx) -> receiving.Handover:
        named = typed_numbers.named_in(tx, self.customer_id, self.invoices)
        return receiving.Handover(
            self.customer_id, self.day, named, self.settles, self.rate, self.note
        )

    def papers(self) -> list[Details]:
        papers = []
        for number, typed in enumerate(self.cheques):
            try:
                papers.append(
                    Details(currency=self.currency, **msgspec.structs.asdict(typed)).checked()
                )
            except Refusal as refusal:
                refusal.field = f"cheques.{number}.{refusal.field}"
                raise
        return papers


class Chosen(msgspec.Struct):
    ids: list[int]
    step: Step = Step.DEPOSIT


class StepForm(msgspec.Struct, kw_only=True):
    ids: list[int]
    step: Step
    day: date = msgspec.field(name="date")
    holder: str = ""
    bank_account_id: int | None = None
    in_cash: bool = False
    paid: Amount = 0
    rate: Decimal | None = None
    note: str = ""


class Undoing(msgspec.Struct):
    events: int  # how many the page showed, so that a stale page undoes nothing else
    reason: str = ""


@page("/cheques/new", Permission.RECORD_PAYMENTS)
def new(visit: Visit) -> View:
    return View(
        "cheques/new.html",
        customer=chosen_customer(visit),
        currencies=CURRENCY_OPTIONS,
        kind_options=kind_options(),
        is_repeat="allow_repeats" in visit.forms.errors or "allow_repeats" in visit.typed,
    )


@preview("/cheques/new/preview", Permission.RECORD_PAYMENTS)
def compare(visit: Visit, form: Bordro) -> View:
    papers = form.papers()
    return View(
        "cheques/preview.html",
        comparison=receiving.compare(visit.tx, form.handover(visit.tx), papers),
        repeats=receiving.repeats(visit.tx, form.customer_id, papers),
        currency=form.currency,
        settles=form.settles or form.currency,
    )


@action("/cheques/new", Permission.RECORD_PAYMENTS)
def receive(visit: Visit, form: Bordro) -> Done:
    tx = visit.tx
    id = receiving.receive(tx, form.handover(tx), form.papers(), allow_repeats=form.allow_repeats)
    return Done(_("The cheques are in the portfolio."), f"/bordros/{id}")


@page("/cheques/steps", Permission.RECORD_PAYMENTS)
def step_form(visit: Visit) -> View | Done:
    chosen = visit.filters(Chosen)
    cheques = [portfolio.get(visit.tx, id) for id in chosen.ids[: receiving.BORDRO_SIZE_MAX]]
    if not cheques:
        return Done(_("Tick the cheques first."), "/cheques", tone="warn")
    try:
        steps.require_allowed(chosen.step, cheques)
    except Conflict as conflict:
        return Done(conflict.message, "/cheques", tone="bad")
    accounts = [
        (str(account.id), account.name)
        for account in bank_accounts.every(visit.tx)
        if account.currency == cheques[0].currency
    ]
    # Left empty, each cheque keeps the bank that it is at.
    is_placed = chosen.step == Step.BOUNCE or any(cheque.bank_account_id for cheque in cheques)
    places = {cheque.bank_account_id for cheque in cheques}
    usual = accounts[0][0] if len(accounts) == 1 and not is_placed else None
    return View(
        "cheques/step.html",
        title=_(STEP_NAMES[chosen.step]),
        step=str(chosen.step),
        cheques=cheques,
        accounts=accounts,
        account_id=usual or (places.pop() if len(places) == 1 else None),
        state_name=state_name,
        title_of=receiving.title_of,
    )


@action("/cheques/steps", Permission.RECORD_PAYMENTS)
def take_step(visit: Visit, form: StepForm) -> Done:
    move = steps.Move(
        form.step, form.day, form.holder, form.bank_account_id,
        form.in_cash, form.paid, form.rate, form.note,
    )  # fmt: skip
    bordro_id = steps.take(visit.tx, form.ids, move)
    first = portfolio.get(visit.tx, form.ids[0])
    text = _("Done. The status is now “{state}”.", state=state_name(State(first.state), first.kind))
    if bordro_id:
        return Done(text, f"/bordros/{bordro_id}")
    return Done(text, f"/cheques/{first.id}" if len(form.ids) == 1 else "/cheques")


@action("/cheques/{id:int}/undo", Permission.RECORD_PAYMENTS)
def undo(visit: Visit, id: int, form: Undoing) -> Done:
    steps.undo_last(visit.tx, id, reason=form.reason, events_seen=form.events)
    return Done(_("The step was undone."), f"/cheques/{id}")
