"""The call list: whom to phone today, and what came of it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import func, select

from tahsil.core.days import require_plausible
from tahsil.core.errors import Refusal
from tahsil.core.i18n import N_, _
from tahsil.customers import batches, contacts
from tahsil.customers import service as customers
from tahsil.customers.tables import customers as customer_table
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.messaging import accounts, hours
from tahsil.messaging.channels.whatsapp import chat_link
from tahsil.reminders import owing, planner, policy, promises, tasks, wording
from tahsil.reminders.book import Book
from tahsil.reminders.tables import call_tasks, conversations

SPOKE, PROMISED, NO_ANSWER, CALL_BACK = "spoke", "promised", "no_answer", "call_back"
OUTCOMES = {
    PROMISED: N_("call|Promised to pay"),
    SPOKE: N_("call|Spoke, no date given"),
    CALL_BACK: N_("call|Call again on a day"),
    NO_ANSWER: N_("call|No answer"),
}

_DUE_BY_NAME = Query(
    select(call_tasks.c.customer_id)
    .where(*tasks.IS_DUE, mine(customer_table), customer_table.c.id == call_tasks.c.customer_id)
    .order_by(customer_table.c.sort_key, customer_table.c.id)
)
_earlier = conversations.alias("earlier")
_latest_ids = (
    select(func.max(_earlier.c.id))
    .where(mine(_earlier), among(_earlier.c.customer_id, "ids"))
    .group_by(_earlier.c.customer_id)
)
_LATEST = Query(
    select(conversations).where(mine(conversations), conversations.c.id.in_(_latest_ids))
)


@dataclass(frozen=True, slots=True)
class Call:
    task: Row
    customer: Row
    balance: int
    due: int
    contact: Row | None
    last_conversation: Row | None


class CallList:
    """Whom to phone today. A sales rep gets their own customers."""

    def __init__(self, tx: Tx) -> None:
        self._tx, self._ids = tx, [id for (id,) in tx.all(_DUE_BY_NAME, today=tx.today)]
        self._owed = dict.fromkeys(self._ids, (0, 0)) | {
            id: (max(row.due, 0), row.balance) for id, row in owing.of(tx, self._ids).items()
        }
        self.count = len(self._ids)
        self.due, self.balance = (sum(owed[n] for owed in self._owed.values()) for n in (0, 1))

    def read(
        self, order: str = "due", descending: bool = True, skip: int = 0, most: int | None = None
    ) -> Iterator[Call]:
        """By `due`, `balance` or `name`. Contacts and conversations are read for these alone."""
        tx, owed = self._tx, self._owed
        if order == "name":
            ids = self._ids[::-1] if descending else self._ids
        else:
            key = owed.__getitem__ if order == "due" else lambda id: owed[id][::-1]
            ids = sorted(self._ids, key=key, reverse=descending)
        for batch in batches.in_order_of(tx, ids[skip : most and skip + most]):
            shown = [customer.id for customer in batch]
            task_of = {task.customer_id: task for task in tasks.open_of(tx, *shown)}
            latest = {row.customer_id: row for row in tx.all(_LATEST, ids=shown)}
            people = batches.contacts_of(tx, shown)
            for id, customer in zip(shown, batch, strict=True):
                (due, balance), contact = owed[id], _with_phone(people[id])
                yield Call(task_of[id], customer, balance, due, contact, latest.get(id))


def today(tx: Tx) -> list[Call]:
    """The most overdue money first."""
    return list(CallList(tx).read())


def _with_phone(people: Iterable[Row]) -> Row | None:
    return next((contact for contact in people if contact.phone), None)


def conversations_of(tx: Tx, customer_id: int) -> list[Row]:
    return tx.find_all(conversations, customer_id=customer_id)


def log(
    tx: Tx,
    customer_id: int,
    outcome: str,
    note: str = "",
    day: date | None = None,
    lira: int | None = None,
    contact: str = "",
) -> int:
    """`day` is the promised one, or the one on which to call again."""
    customers.get(tx, customer_id)
    if outcome not in OUTCOMES:
        raise Refusal(_("Choose how the call went."), field="outcome")
    if outcome == NO_ANSWER:
        day = hours.calendar(tx).sending_day_from(tx.today + timedelta(1))
    if outcome == SPOKE:
        tasks.close(tx, customer_id)
    elif day is None:
        raise Refusal(_("Enter the day."), field="day")
    elif outcome == PROMISED:
        if lira is None:
            lira = owing.due(tx, customer_id, day) or owing.balance(tx, customer_id)
        promises.make(tx, customer_id, lira, day, contact)
    else:
        _call_again(tx, customer_id, day)
    facts = {"customer_id": customer_id, "outcome": outcome, "note": policy.checked_note(note)}
    return tx.insert(conversations, author=tx.actor, created_at=tx.now, **facts)


def _call_again(tx: Tx, customer_id: int, day: date) -> None:
    require_plausible(day, "day")
    if day < tx.today:
        raise Refusal(_("That day has passed."), field="day")
    tasks.open_task(tx, customer_id, tasks.FOLLOW_UP)
    for task in tasks.open_of(tx, customer_id):
        tx.update(call_tasks, task.id, due_on=day)


def whatsapp_link(tx: Tx, customer_id: int) -> str:
    """Opens the person's own WhatsApp with today's reminder typed in. It needs no account."""
    customer = customers.get(tx, customer_id)
    willing = [c for c in contacts.of(tx, customer_id) if c.gets_whatsapp or c.gets_sms]
    if not (phones := [contact.phone for contact in willing if accounts.is_mobile(contact.phone)]):
        raise Refusal(_("{name} has no mobile number that takes messages.", name=customer.name))
    if account := Book(tx, tx.today).account(customer_id):
        debts = planner.chaseable(account, tx.today, policy.current(tx).minimum)
        debts = [debt for debt in debts if debt.due <= tx.today] or debts
        if debts:
            step = account.timetable.reached(debts[0].due, tx.today) or planner.Step(-1)
            text = wording.draft(tx, customer, step, debts, tx.today, accounts.WHATSAPP).body
            return chat_link(phones[0], text)
    raise Refusal(_("There is nothing to remind {name} of today.", name=customer.name))
