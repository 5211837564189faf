"""What will go out: the planner's reminders, each with its channel."""

import hashlib
import heapq
from collections.abc import Collection, Iterable, Iterator
from datetime import date, datetime, timedelta
from functools import cache, partial
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

from tahsil.core.calendar import instant_at
from tahsil.core.days import day_of, require_plausible
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.customers import batches, contacts
from tahsil.customers import service as customers
from tahsil.db.query import Row
from tahsil.db.transaction import Tx
from tahsil.messaging import accounts, hours
from tahsil.messaging.messages import Draft
from tahsil.reminders import planner, policy, wording
from tahsil.reminders.book import Book
from tahsil.reminders.planner import Account, Reminder, Step

CALL = "call"
CHANNELS = accounts.LABELS | {CALL: N_("channel|Call")}
PERIOD_MAX = timedelta(days=3 * 366)
DAYS_SHOWN = 14
_NEXT_WITHIN = timedelta(days=90)
_DAY = attrgetter("reminder.day")


class Planned(NamedTuple):
    """A message or, with the channel `CALL`, a call task."""

    at: datetime
    customer: Row
    reminder: Reminder
    channel: str
    recipients: list[str]

    @property
    def numbers(self) -> list[str]:
        return list(dict.fromkeys([debt.number for debt in self.reminder.debts]))

    @property
    def lira(self) -> int:
        return sum(debt.lira for debt in self.reminder.debts)

    def as_json(self) -> dict[str, object]:
        facts = {"at": self.at, "customer": self.customer.code, "invoices": self.numbers}
        return facts | {"channel": self.channel}


def route(step: Step, people: list[Row], usable: Collection[str]) -> tuple[str, list[str]] | None:
    """The step's first channel that is set up and has someone to write to."""
    for channel in step.channels:
        if channel in usable and (recipients := accounts.recipients(people, channel)):
            return channel, recipients
    return None


def next_day(tx: Tx) -> date:
    return day_of(hours.calendar(tx).next_sending(tx.now))


def period_shown(tx: Tx, start: date | None = None, end: date | None = None) -> tuple[date, date]:
    start = start or next_day(tx)
    return start, end or start + timedelta(DAYS_SHOWN - 1)


def between(
    tx: Tx, start: date, end: date, *, channels: Collection[str] | None = None
) -> list[Planned]:
    """What would go out if reminders were on, statements were fresh and nobody paid."""
    plan, of_each = _Plan(tx, start, end, channels), list[list[Planned]]()
    for batch in Book(tx, end).as_stored():
        due = [(who, own) for who, account in batch if (own := list(plan.reminders(account)))]
        people = batches.contacts_of(tx, [customer.id for customer, _own in due])
        of_each += (list(plan.routed(who, people[who.id], own)) for who, own in due)
    of_each.sort(key=lambda own: own[0].customer.sort_key)
    return sorted(chain.from_iterable(of_each), key=_DAY)


def as_needed(tx: Tx, start: date, end: date) -> Iterator[Planned]:
    """The same as `between`, by day and then by name, but worked out while it is read.

    The first day's come as the customers are read, so a page does not wait for the whole book.
    """
    plan = _Plan(tx, start, end)
    opening, later = plan.calendar.sending_day_from(start), list[Iterable[Planned]]()
    for batch in Book(tx, end).in_name_order():
        begun = [
            (customer, reminder, rest)
            for customer, account in batch
            if (reminder := next(rest := plan.reminders(account), None))
        ]
        people = batches.contacts_of(tx, [customer.id for customer, _first, _rest in begun])
        for customer, reminder, rest in begun:
            if reminder.day == opening:
                yield from plan.routed(customer, people[customer.id], [reminder])
            else:
                rest = chain([reminder], rest)
            later.append(plan.routed(customer, people[customer.id], rest))
    yield from heapq.merge(*later, key=lambda planned: planned.at)


def of_customer(tx: Tx, customer: Row, start: date, end: date) -> Iterator[Planned]:
    plan = _Plan(tx, start, end)
    if account := Book(tx, end).account(customer.id):
        yield from plan.routed(customer, contacts.of(tx, customer.id), plan.reminders(account))


def _coming(tx: Tx, customer: Row) -> Iterator[Planned]:
    start = next_day(tx)
    return of_customer(tx, customer, start, start + _NEXT_WITHIN)


def next_of(tx: Tx, customer: Row) -> Planned | None:
    return next(_coming(tx, customer), None)


def of_day(tx: Tx, customer: Row, day: date | None) -> tuple[date, list[Planned]]:
    """Without a day, the first on which the customer gets anything."""
    if day:
        return day, list(of_customer(tx, customer, day, day))
    for first, planned in groupby(_coming(tx, customer), _DAY):
        return first, list(planned)
    return next_day(tx), []


class _Plan:
    def __init__(
        self, tx: Tx, start: date, end: date, channels: Collection[str] | None = None
    ) -> None:
        require_plausible(start, "from")
        require_plausible(end, "to")
        if end < start:
            raise Refusal(_("The period ends before it starts."), field="to")
        if end - start > PERIOD_MAX:
            raise Refusal(_("A plan covers at most three years."), field="to")
        self.start, self.end, self.calendar = start, end, hours.calendar(tx)
        # What goes out between now and `start` is not listed, but it is not sent again either.
        self._first, self._minimum = min(start, next_day(tx)), policy.current(tx).minimum
        self._usable = accounts.set_up(tx) if channels is None else channels
        self._hour_of = cache(partial(instant_at, hour=self.calendar.hour))

    def reminders(self, account: Account) -> Iterator[Reminder]:
        due = planner.plan_days(account, self._first, self.end, self._minimum)
        return (reminder for reminder in due if reminder.day >= self.start)

    def routed(
        self, customer: Row, people: list[Row], due: Iterable[Reminder]
    ) -> Iterator[Planned]:
        for reminder in due:
            at = self._hour_of(reminder.day)
            way = route(reminder.step, people, self._usable) if reminder.step else None
            if way:
                yield Planned(at, customer, reminder, *way)
            if reminder.call or not way:
                yield Planned(at, customer, reminder, CALL, [])


def draft_of(tx: Tx, planned: Planned) -> Draft | None:
    """The very words that would go out. A call has none."""
    reminder = planned.reminder
    if planned.channel == CALL or reminder.step is None:
        return None
    about = customers.get(tx, planned.customer.id), reminder.step, reminder.debts, reminder.day
    return wording.draft(tx, *about, planned.channel, planned.recipients)


class FirstDay(NamedTuple):
    """What switching on would start with. `version` lets it prove that this was seen."""

    day: date
    messages: int
    calls: int
    version: str


def first_day(tx: Tx, planned: Iterable[Planned] | None = None) -> FirstDay:
    day = next_day(tx)
    planned = between(tx, day, day) if planned is None else planned
    facts = sorted((p.customer.id, p.recipients, p.lira) for p in planned if p.reminder.day == day)
    calls = sum(not recipients for _id, recipients, _lira in facts)
    version = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
    return FirstDay(day, len(facts) - calls, calls, version)


def require_seen(tx: Tx, version: str) -> None:
    """Ask before switching on, and outside the writer: it plans the whole book."""
    if version != first_day(tx).version:
        raise Conflict(_("What would go out has changed. Look at the list again, then switch on."))


def assumes_every_channel(tx: Tx) -> bool:
    """A company that has set nothing up would otherwise see only calls in its plan."""
    return not (accounts.set_up(tx) or policy.current(tx).is_on)
