"""Calls, promises, disputes and pauses, on the customer's, the invoice's and the payer's page."""

from datetime import date
from typing import Any

import msgspec

from tahsil.cards import links
from tahsil.core.days import format_day
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.db.query import Row
from tahsil.invoices import service as invoices
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.ledger import balances
from tahsil.messaging import accounts, log, paying
from tahsil.people.roles import Permission
from tahsil.reminders import (
    bank_news,
    calls,
    disputes,
    owing,
    pauses,
    plans,
    policy,
    promises,
    sequences,
    tasks,
)
from tahsil.web import slots
from tahsil.web.forms import Amount
from tahsil.web.pages.paying import link_company
from tahsil.web.routing import action, page
from tahsil.web.slots import Moment
from tahsil.web.visit import Done, View, Visit


class CallForm(msgspec.Struct):
    outcome: str = ""
    note: str = ""
    day: date | None = None
    amount: Amount | None = None
    contact: str = ""


class PauseForm(msgspec.Struct):
    invoice_id: int | None = None
    through: date | None = None
    reason: str = ""


class DisputeForm(msgspec.Struct):
    reason: str = ""
    amount: Amount | None = None
    owner: str = ""
    invoice_id: int | None = None


class Outcome(msgspec.Struct):
    outcome: str = ""


class Following(msgspec.Struct):
    sequence_id: int | None = None


class PayersPromise(msgspec.Struct):
    day: date
    note: str = ""


@action("/customers/{id:int}/calls", Permission.NOTE)
def log_call(visit: Visit, id: int, form: CallForm) -> Done:
    calls.log(visit.tx, id, form.outcome, form.note, form.day, form.amount, form.contact)
    return Done(_("The call is logged."))


@page("/customers/{id:int}/whatsapp", Permission.NOTE)
def open_whatsapp(visit: Visit, id: int) -> Done:
    return Done(url=calls.whatsapp_link(visit.tx, id))


@action("/customers/{id:int}/sequence", Permission.MANAGE)
def follow(visit: Visit, id: int, form: Following) -> Done:
    sequences.follow(visit.tx, id, form.sequence_id)
    return Done(_("Saved."))


@action("/customers/{id:int}/pauses", Permission.MANAGE)
def pause(visit: Visit, id: int, form: PauseForm) -> Done:
    made = pauses.pause(visit.tx, id, **msgspec.structs.asdict(form))
    return Done(_("Reminders are paused."), undo=f"/reminders/pauses/{made}/end")


@action("/reminders/pauses/{id:int}/end", Permission.MANAGE)
def end_pause(visit: Visit, id: int) -> Done:
    pauses.end(visit.tx, id)
    return Done(_("The pause has ended."))


@action("/reminders/promises/{id:int}/withdraw", Permission.NOTE)
def withdraw_promise(visit: Visit, id: int) -> Done:
    promises.withdraw(visit.tx, id)
    return Done(_("The promise is withdrawn."))


@action("/invoices/{id:int}/disputes", Permission.MANAGE)
def dispute(visit: Visit, id: int, form: DisputeForm) -> Done:
    disputes.open_dispute(visit.tx, id, form.reason, form.amount, form.owner)
    return Done(_("The dispute is recorded. That amount is not chased until it ends."))


@action("/reminders/disputes/{id:int}/end", Permission.MANAGE)
def end_dispute(visit: Visit, id: int, form: Outcome) -> Done:
    disputes.end(visit.tx, id, form.outcome)
    return Done(_("The dispute has ended."))


@action("/pay/{token:str}/promise", Permission.PUBLIC, company=link_company)
def payer_promises(visit: Visit, token: str, form: PayersPromise) -> Done:
    link = links.resolve(visit.tx, token)
    promises.make_as_payer(visit.tx, link.customer.id, form.day, form.note)
    return Done(_("Thank you. We have noted {day}.", day=format_day(form.day)), link.path)


@action("/pay/{token:str}/dispute", Permission.PUBLIC, company=link_company)
def payer_disputes(visit: Visit, token: str, form: DisputeForm) -> Done:
    link = links.resolve(visit.tx, token)
    allowed = _disputable(visit, link)
    disputes.open_as_payer(visit.tx, allowed, form.invoice_id, form.reason, form.amount)
    return Done(_("Thank you. We will look into it and call you."), link.path)


def _disputable(visit: Visit, link: links.Link) -> dict[int, str]:
    return disputes.disputable(visit.tx, link.customer.id, link.invoice and link.invoice.id)


@slots.fills("pay.options", Permission.PUBLIC)
def payers_panel(visit: Visit, link: links.Link) -> View:
    tx, id = visit.tx, link.customer.id
    return View(
        "reminders/payer.html",
        link=link,
        promise=promises.open_of(tx, id),
        may_promise=promises.payer_may_promise(tx, id),
        disputable=_disputable(visit, link),
    )


@slots.fills("customer.side", order=20)
def customer_panel(visit: Visit, customer: Row) -> View:
    tx, id = visit.tx, customer.id
    is_on, promise = policy.current(tx).is_on, promises.open_of(tx, id)
    is_put_off = is_on and owing.has_many_debts(tx, id)
    return View(
        "reminders/customer_panel.html",
        customer=customer,
        is_on=is_on,
        next=plans.next_of(tx, customer) if is_on and not is_put_off else None,
        is_put_off=is_put_off,
        channels=plans.CHANNELS,
        sequences={each.id: each.name for each in sequences.every(tx).values()},
        sequence_id=sequences.followed_by(tx, id),
        reasons=[tasks.REASONS[task.reason] for task in tasks.open_of(tx, id)],
        outcomes=calls.OUTCOMES,
        has_paid_maybe=bool(bank_news.likely_payers(tx, [id])),
        promises=[promise] if promise else [],
        **_holds(visit, id),
    )


@slots.fills("invoice.side", order=20)
def invoice_panel(visit: Visit, invoice: Row) -> View | None:
    debts = [item for item in balances.of_documents(visit.tx, [invoice.id]) if item.amount]
    holds = _holds(visit, invoice.customer_id, invoice.id)
    if invoice.kind in CREDIT_KINDS or not (debts or holds["disputes"]):
        return None
    return View("reminders/invoice_panel.html", invoice=invoice, is_open=bool(debts), **holds)


def _holds(visit: Visit, customer_id: int, invoice_id: int | None = None) -> dict[str, Any]:
    def concerned(rows: list[Row]) -> list[tuple[Row, Row | None]]:
        return [
            (row, row.invoice_id and invoices.get(visit.tx, row.invoice_id))
            for row in rows
            if invoice_id is None or row.invoice_id in (None, invoice_id)
        ]

    return {
        "pauses": concerned(pauses.running(visit.tx, customer_id)),
        "disputes": concerned(disputes.every_open(visit.tx, customer_id)),
        "endings": {outcome: _(label) for outcome, label in disputes.OUTCOMES.items()},
    }


def _author(row: Row) -> str:
    return _("The customer, on the pay page") if row.author == policy.PAYER else str(row.author)


def _dispute_moments(rows: list[Row]) -> list[Moment]:
    moments = []
    for row in rows:
        url = f"/invoices/{row.invoice_id}"
        title = _("call|Disputed an invoice")
        moments.append(Moment(row.created_at, title, row.reason, "flag", "warn", url, _author(row)))
        if row.ended_at:
            outcome = _(disputes.OUTCOMES[row.outcome])
            moments.append(Moment(row.ended_at, _("Dispute ended"), outcome, "flag-off", url=url))
    return moments


@slots.fills("customer.timeline")
def customer_moments(visit: Visit, customer: Row) -> list[Moment]:
    tx, moments = visit.tx, _dispute_moments(disputes.of(visit.tx, customer.id))
    for row in calls.conversations_of(tx, customer.id):
        title = _(calls.OUTCOMES[row.outcome])
        moments.append(Moment(row.created_at, title, row.note, "phone", by=row.author))
    for row in promises.of(tx, customer.id):
        state, tone = promises.STATES[row.state]
        title = _(
            "Promise: {amount} by {day}", amount=format_money(row.lira), day=format_day(row.day)
        )
        text = " · ".join(filter(None, (_(state), row.contact, row.note)))
        moments.append(Moment(row.created_at, title, text, "handshake", tone, by=_author(row)))
    for row in pauses.of(tx, customer.id):
        moments.append(
            Moment(row.created_at, _("Reminders paused"), row.reason, "pause", by=row.author)
        )
    return moments


@slots.fills("invoice.timeline")
def invoice_moments(visit: Visit, invoice: Row) -> list[Moment]:
    own = disputes.of(visit.tx, invoice.customer_id)
    return _dispute_moments([row for row in own if row.invoice_id == invoice.id])


@slots.fills("dashboard.today", order=10)
def todays_work(visit: Visit) -> View | None:
    tx = visit.tx
    work = {
        "calls": tasks.count_due(tx),
        "stale": policy.current(tx).is_on and bank_news.stale_statement(tx),
        "faults": [_(accounts.LABELS[channel]) for channel in accounts.faults(tx)],
        "trouble": log.count_recent_trouble(tx),
    }
    return View("reminders/today.html", **work) if any(work.values()) else None


@slots.fills("checklist", Permission.MANAGE, order=70)
def first_steps(visit: Visit) -> list[slots.Step]:
    return [
        slots.Step(
            _("Set up e-mail"),
            _("Reminders and invoices go out from your own address."),
            "/settings/channels",
            bool(accounts.set_up(visit.tx)),
        ),
        slots.Step(
            _("Give Tahsil a public address"),
            _(
                "Customers cannot reach this server, so messages carry your bank details and no "
                "payment link. Whoever runs it sets TAHSIL_PUBLIC_URL."
            ),
            "/settings/channels",
            paying.has_public_address(visit.tx),
        ),
        slots.Step(
            _("Switch reminders on"),
            _("You see exactly what would go out first."),
            "/reminders/upcoming",
            policy.current(visit.tx).is_on,
        ),
    ]
