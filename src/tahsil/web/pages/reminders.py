"""The call list, what goes out next, and what needs a person."""

from datetime import date
from functools import partial

import msgspec

from tahsil.core.days import day_of, format_day
from tahsil.core.i18n import N_, _
from tahsil.customers import service as customers
from tahsil.customers.contacts import format_phone
from tahsil.files.table import Kind
from tahsil.messaging import accounts, paying
from tahsil.people.roles import Permission
from tahsil.reminders import attention, bank_news, calls, holds, plans, policy, tasks
from tahsil.reminders.sequences import step_label
from tahsil.web import slots
from tahsil.web.drawer import costly_listing, reads_every_row, works_out_whole
from tahsil.web.forms import Amount
from tahsil.web.listing import Column, Listing
from tahsil.web.routing import action, page
from tahsil.web.visit import Done, View, Visit

_HOLDS_SHOWN = 50

slots.section(60, "/reminders", N_("Reminders"), "bell-ring", waiting=tasks.count_for_badge)


class Day(msgspec.Struct):
    day: date | None = None


class Holds(msgspec.Struct):
    after: int = 0


class Seen(msgspec.Struct):
    version: str


class Minimum(msgspec.Struct):
    minimum: Amount


def reminders_view(visit: Visit, template: str, /, **values: object) -> View:
    """A page under the section's tabs, with whatever is holding reminders up."""
    tx, rules = visit.tx, policy.current(visit.tx)
    stale = bank_news.stale_statement(tx) if rules.is_on else None
    state = {"rules": rules, "stale": stale, "faults": accounts.faults(tx)}
    return View(
        template, channels=plans.CHANNELS, call_count=tasks.count_due(tx), **state, **values
    )


def _last_conversation(call: calls.Call) -> str | None:
    if (last := call.last_conversation) is None:
        return None
    return f"{format_day(day_of(last.created_at))}: {last.note or _(calls.OUTCOMES[last.outcome])}"


@page("/reminders", Permission.READ)
def call_list(visit: Visit) -> View:
    today = calls.CallList(visit.tx)
    columns = [
        Column(
            "name",
            N_("Customer"),
            value=lambda call: call.customer.name,
            sortable=True,
            custom=True,
        ),
        Column(
            "reason",
            N_("call|Why"),
            value=lambda call: _(tasks.REASONS[call.task.reason][0]),
            tone=lambda call: tasks.REASONS[call.task.reason][1],
            custom=True,
            css="wide-only",
        ),
        Column(
            "phone",
            N_("Phone"),
            value=lambda c: c.contact and c.contact.phone,
            on_screen=False,
        ),
        Column("last", N_("Last conversation"), value=_last_conversation, on_screen=False),
        Column("due", N_("call|Due"), Kind.MONEY, sortable=True, css="wide-only"),
        Column("balance", N_("Balance"), Kind.MONEY, sortable=True, css="wide-only"),
        Column("actions", "", custom=True, css="wide-only"),
    ]
    totals = {"due": today.due, "balance": today.balance}
    listing = Listing(
        _("Call list"), columns, today.read, count=today.count, totals=totals, sort="-due"
    )
    return reminders_view(
        visit,
        "reminders/calls.html",
        listing=listing,
        outcomes=calls.OUTCOMES,
        format_phone=format_phone,
    )


def _step_of(planned: plans.Planned) -> str:
    step = planned.reminder.step
    return step_label(step.offset) if step else _(tasks.REASONS[tasks.FOLLOW_UP][0])


@page("/reminders/upcoming", Permission.READ)
def upcoming(visit: Visit) -> View:
    tx = visit.tx
    columns = [
        Column("at", N_("When"), Kind.INSTANT, sortable=True),
        Column(
            "name",
            N_("Customer"),
            value=lambda each: each.customer.name,
            sortable=True,
            link=lambda each: f"/reminders/upcoming/{each.customer.id}?day={each.reminder.day}",
            note=lambda each: ", ".join(each.recipients) or _(plans.CHANNELS[each.channel]),
        ),
        Column("step", N_("reminder|Step"), value=_step_of, css="wide-only"),
        Column(
            "channel",
            N_("reminder|Channel"),
            value=lambda each: _(plans.CHANNELS[each.channel]),
            tone=lambda each: "warn" if each.channel == plans.CALL else "neutral",
            css="wide-only",
        ),
        Column(
            "numbers",
            N_("Invoices"),
            value=lambda e: ", ".join(e.numbers),
            on_screen=False,
        ),
        Column("lira", N_("reminder|Asked for"), Kind.MONEY, sortable=True, css="wide-only"),
    ]
    plan = plans.between if reads_every_row(visit) else plans.as_needed
    planned = partial(plan, tx, *plans.period_shown(tx))
    listing = costly_listing(visit, _("Coming up"), columns, planned, sort="at")
    is_offered = works_out_whole(visit) and not policy.current(tx).is_on
    return reminders_view(
        visit,
        "reminders/upcoming.html",
        listing=listing,
        first=plans.first_day(tx, listing.read(visit, 0, None)) if is_offered else None,
        has_channel=bool(accounts.set_up(visit.tx)),
        has_address=paying.has_public_address(visit.tx),
    )


@page("/reminders/upcoming/{id:int}", Permission.READ)
def upcoming_message(visit: Visit, id: int) -> View:
    customer = customers.get(visit.tx, id)
    day, planned = plans.of_day(visit.tx, customer, visit.filters(Day).day)
    drafts = [plans.draft_of(visit.tx, each) for each in planned]
    return View("reminders/upcoming_message.html", customer=customer, day=day, drafts=drafts)


@action("/reminders/switch-on", Permission.MANAGE)
async def switch_on(visit: Visit, form: Seen) -> Done:
    await visit.read(lambda tx: plans.require_seen(tx, form.version))
    await visit.write(policy.switch_on)
    return Done(_("Reminders are on."))


@action("/reminders/switch-off", Permission.MANAGE)
def switch_off(visit: Visit) -> Done:
    policy.switch_off(visit.tx)
    return Done(_("Reminders are off."))


@action("/reminders/release", Permission.MANAGE)
def release(visit: Visit) -> Done:
    policy.release(visit.tx)
    return Done(_("Today's reminders are released."))


@action("/reminders/minimum", Permission.MANAGE)
def set_minimum(visit: Visit, form: Minimum) -> Done:
    policy.set_minimum(visit.tx, form.minimum)
    return Done(_("Saved."))


@page("/reminders/attention", Permission.READ)
def needs_attention(visit: Visit) -> View:
    tx = visit.tx
    name = Column("name", N_("Customer"), link=lambda row: f"/customers/{row.id}")
    remainders = [
        Column(
            "number",
            N_("Invoice"),
            link=lambda row: f"/invoices/{row.invoice_id}",
            note=lambda row: row.name,
        ),
        Column("due_on", N_("report|Due date"), Kind.DAY, sortable=True, css="wide-only"),
        Column("amount", N_("report|Open"), Kind.AMOUNT, sortable=True),
        Column("actions", "", custom=True),
    ]
    small = partial(attention.REMAINDERS.read, tx, ids=attention.small_remainders(tx))
    held = holds.after(tx, visit.filters(Holds).after, _HOLDS_SHOWN + 1)
    return reminders_view(
        visit,
        "reminders/attention.html",
        unreachable=Listing(_("Cannot be reached"), [name], attention.unreachable(tx), name="out"),
        remainders=Listing(_("Small remainders"), remainders, small, sort="due_on", name="small"),
        holds=held[:_HOLDS_SHOWN],
        more_holds=len(held) > _HOLDS_SHOWN and visit.url(after=held[_HOLDS_SHOWN - 1].id),
    )


@action("/reminders/remainders/{id:int}/write-off", Permission.MANAGE)
def write_off(visit: Visit, id: int) -> Done:
    attention.write_off_remainder(visit.tx, id)
    return Done(_("The remainder is written off. You can reverse that on the invoice's page."))
