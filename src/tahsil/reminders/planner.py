"""Who is reminded of what on a day. Pure: the ledger, the calendar and the day are passed in.

Nothing is scheduled ahead. A debt remembers only the last step that it was sent, and is reminded
when the calendar has reached a later one. That one rule merges steps that collide, catches up
after an outage or a hold with a single message, and gives an old import only its latest step.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache, partial
from typing import Literal

import msgspec

from tahsil.core.calendar import Calendar
from tahsil.core.days import ONE_DAY
from tahsil.core.money import share
from tahsil.reminders.templates import Template

CALL_AGAIN_AFTER = timedelta(days=14)


class Step(msgspec.Struct, frozen=True):
    """`channels` are tried in order. A language without a template gets the standard wording."""

    offset: int
    channels: tuple[Literal["email", "sms", "whatsapp"], ...] = ("email", "sms", "whatsapp")
    escalate: bool = False
    templates: dict[str, Template] = {}
    whatsapp_template: str = ""


class Debt(msgspec.Struct, gc=False):
    """What is open on one item. `amount` is in its currency, and `lira` is what that is worth."""

    item_id: int
    invoice_id: int
    number: str
    issued: date
    due: date
    currency: str
    amount: int
    lira: int
    last_step: int | None = None
    last_step_day: date | None = None
    part_paid: bool = False
    disputed: int = 0
    held_through: date = date.min


class Timetable:
    """A sequence laid on a company's calendar."""

    def __init__(self, steps: Sequence[Step], calendar: Calendar) -> None:
        self.steps = sorted(steps, key=lambda step: step.offset)
        self._days: dict[date, list[date]] = {}
        self._earlier = cache(calendar.sending_day_until)
        self.sending_day_from = cache(calendar.sending_day_from)
        self.passes_escalation = cache(self._passes_escalation)
        # By day and then by due date: a few hundred due dates recur in every account.
        self.reached_on = cache(lambda day: cache(partial(self.reached, day=day)))
        self.next_turn_after = cache(lambda day: cache(partial(self.next_turn, day=day)))

    def days(self, due: date) -> list[date]:
        """The day of each step. When one is closed, a notice moves earlier and the rest later."""
        if due not in self._days:
            earlier, later = self._earlier, self.sending_day_from
            self._days[due] = [
                (earlier if step.offset < 0 else later)(due + timedelta(step.offset))
                for step in self.steps
            ]
        return self._days[due]

    def reached(self, due: date, day: date) -> Step | None:
        """The latest step by `day`. An advance notice that missed the due date is dropped."""
        passed = [s for s, on in zip(self.steps, self.days(due), strict=True) if on <= day]
        return passed[-1] if passed and (passed[-1].offset >= 0 or day < due) else None

    def next_turn(self, due: date, day: date) -> date:
        """The first step or due date after `day`, and `date.max` when there is none."""
        return min((on for on in (due, *self.days(due)) if on > day), default=date.max)

    def _passes_escalation(self, sent: int | None, reached: int) -> bool:
        """Catching up skips messages, but never the call that a skipped step would have opened."""
        return any(
            step.escalate and step.offset <= reached and (sent is None or step.offset > sent)
            for step in self.steps
        )


@dataclass(slots=True)
class Account:
    """One customer as the planner sees it. `debts` are in order of due date."""

    customer_id: int
    timetable: Timetable
    debts: list[Debt] = field(default_factory=list)
    credit: dict[str, int] = field(default_factory=dict)
    held_through: date = date.min
    last_reminded: date = date.min
    call_open: bool = False
    last_call_closed: date = date.min


class Reminder(msgspec.Struct, frozen=True, gc=False):
    """`step` is None when only a call is due. `reached` holds the new step of each item."""

    customer_id: int
    day: date
    step: Step | None
    debts: list[Debt]
    reached: Mapping[int, int]
    call: Literal["escalation", "follow_up"] | None


def chaseable(account: Account, day: date, minimum: int) -> list[Debt]:
    """The debts less disputes, credit (oldest first), held invoices and small remainders."""
    credit, debts = dict(account.credit), []
    for debt in account.debts:
        if debt.held_through >= day or debt.issued > day:
            continue
        if credit or debt.disputed:
            undisputed = max(debt.amount - debt.disputed, 0)
            covered = min(credit.get(debt.currency, 0), undisputed)
            if covered:
                credit[debt.currency] -= covered
            if (left := undisputed - covered) < debt.amount:
                lira = share(debt.lira, left, debt.amount)
                debt = msgspec.structs.replace(debt, amount=left, lira=lira, part_paid=True)
        if debt.amount and (debt.lira >= minimum or not debt.part_paid):
            debts.append(debt)
    return debts


def plan_day(account: Account, day: date, minimum: int, stale: bool = False) -> Reminder | None:
    """With `stale` bank statements, what is due may have been paid, so only notices go out."""
    if account.held_through >= day or account.last_reminded >= day:
        return None
    timetable, covered, reached = account.timetable, [], {}
    latest, escalate, asked, step_of = None, False, 0, timetable.reached_on(day)
    for debt in chaseable(account, day, minimum):
        if stale and debt.due <= day:
            continue
        step, sent = step_of(debt.due), debt.last_step
        if step is None or (sent is not None and step.offset <= sent):
            if debt.due > day:
                continue
        elif asked + debt.lira >= minimum:
            # Under the minimum, the oldest debts are listed but set no tone and open no call.
            reached[debt.item_id] = step.offset
            escalate = escalate or timetable.passes_escalation(sent, step.offset)
            if latest is None or step.offset > latest.offset:
                latest = step
        covered.append(debt)
        asked += debt.lira
    if not covered or asked < minimum:
        return None
    if escalate:
        return Reminder(account.customer_id, day, latest, covered, reached, "escalation")
    if _is_worth_a_call(account, covered, day):
        return Reminder(account.customer_id, day, latest, covered, reached, "follow_up")
    return Reminder(account.customer_id, day, latest, covered, reached, None) if latest else None


def _follow_up_days(account: Account, debts: Sequence[Debt]) -> list[date]:
    """When each debt that has had its last step is next worth a call."""
    if account.call_open:
        return []
    last = account.timetable.steps[-1].offset
    return [
        # A sequence of notices alone may end without having sent any.
        max(debt.last_step_day or debt.due, account.last_call_closed) + CALL_AGAIN_AFTER
        for debt in debts
        if (last < 0 if debt.last_step is None else debt.last_step >= last)
    ]


def _is_worth_a_call(account: Account, debts: Sequence[Debt], day: date) -> bool:
    days = _follow_up_days(account, debts)
    return bool(days) and min(days) <= day


def may_be_due(account: Account, debt: Debt, day: date) -> bool:
    """False only if neither `debt` nor a later one with the same last step needs anything."""
    timetable, sent = account.timetable, debt.last_step
    steps = zip(timetable.steps, timetable.days(debt.due), strict=True)
    if any(on <= day and (sent is None or step.offset > sent) for step, on in steps):
        return True
    return _is_worth_a_call(account, [debt], day)


def plan_days(account: Account, start: date, end: date, minimum: int) -> Iterator[Reminder]:
    """What would go out if nobody paid or phoned. `account` is changed as though it had."""
    sending_day_from = account.timetable.sending_day_from
    day = sending_day_from(start)
    while day <= end:
        if reminder := plan_day(account, day, minimum):
            yield reminder
            if day < end:
                _remember(account, reminder)
        if day == end or (following := _next_change(account, day)) is None:
            return
        day = sending_day_from(following)


def _remember(account: Account, reminder: Reminder) -> None:
    account.call_open |= reminder.call is not None
    for debt in account.debts:
        if debt.item_id in reminder.reached:
            debt.last_step, debt.last_step_day = reminder.reached[debt.item_id], reminder.day


def _next_change(account: Account, day: date) -> date | None:
    """The first day after `day` on which the plan could differ."""
    if (quiet := max(account.held_through, account.last_reminded)) >= day:
        return None if quiet == date.max else quiet + ONE_DAY
    turn_of, soonest = account.timetable.next_turn_after(day), date.max
    for debt in account.debts:
        if (turn := turn_of(debt.due)) < soonest:
            soonest = turn
        if day < debt.issued < soonest:
            soonest = debt.issued
        if day <= debt.held_through < soonest:
            soonest = debt.held_through + ONE_DAY
    for follow_up in _follow_up_days(account, account.debts):
        if day < follow_up < soonest:
            soonest = follow_up
    return None if soonest == date.max else soonest
