"""Reading the ledger, the holds and what was sent into the planner's accounts."""

from collections.abc import Collection, Iterator
from datetime import date, timedelta
from functools import cache
from operator import attrgetter

from sqlalchemy import Text, and_, bindparam, case, cast, exists, func, select

from tahsil.core.money import LIRA
from tahsil.customers import batches
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.accounts import Role
from tahsil.ledger.balances import OPEN_AMOUNT, OPEN_LIRA
from tahsil.ledger.tables import items, lines
from tahsil.messaging import hours
from tahsil.reminders import bank_news, disputes, pauses, policy, promises, sequences
from tahsil.reminders import tables as own
from tahsil.reminders.planner import Account, Debt, Timetable, may_be_due

_open = (mine(items), items.c.settled_on.is_(None))
_sent = and_(mine(own.progress), own.progress.c.item_id == items.c.id)
_to_mention = select(items.c.id).where(
    *_open,
    items.c.role == Role.RECEIVABLE.value,
    items.c.due_on <= bindparam("horizon"),
    among(items.c.customer_id, "ids"),
)
# By a list of ids, SQLite reads the rows in the order in which they lie.
# Days come as text: the same few hundred recur, and each is then parsed once.
_DEBTS = Query(
    select(
        items.c.customer_id,
        items.c.id,
        items.c.document_id,
        items.c.number,
        cast(items.c.issued_on, Text).label("issued"),
        cast(items.c.due_on, Text).label("due"),
        items.c.currency,
        OPEN_AMOUNT.label("amount"),
        case((items.c.currency != LIRA, OPEN_LIRA)).label("lira"),
        own.progress.c.step,
        cast(own.progress.c.day, Text).label("day"),
    )
    .select_from(items.outerjoin(own.progress, _sent))
    .where(mine(items), items.c.id.in_(_to_mention.correlate(None)))
)
_OLDEST_AT_EACH_STEP = Query(
    select(
        items.c.customer_id,
        own.progress.c.step,
        func.min(items.c.due_on).label("due"),
        func.min(own.progress.c.day).label("day"),
    )
    .select_from(items.outerjoin(own.progress, _sent))
    .where(*_open, items.c.role == Role.RECEIVABLE.value)
    .group_by(items.c.customer_id, own.progress.c.step)
)
_CREDITS = Query(
    select(items.c.customer_id, items.c.currency, OPEN_AMOUNT.label("amount")).where(
        *_open, items.c.role == Role.CREDIT.value, among(items.c.customer_id, "ids")
    )
)
_PROMISES = Query(
    select(*own.promises.c["customer_id", "day"]).where(
        mine(own.promises),
        own.promises.c.state == promises.OPEN,
        among(own.promises.c.customer_id, "ids"),
    )
)
_REMINDED = Query(
    select(own.reminders.c.customer_id).where(
        mine(own.reminders),
        own.reminders.c.day == bindparam("today"),
        among(own.reminders.c.customer_id, "ids"),
    )
)
_task = own.call_tasks.c
_calls = (
    select(
        _task.customer_id,
        (func.count() - func.count(_task.closed_on)).label("open"),
        func.max(_task.closed_on).label("closed_on"),
    )
    .where(mine(own.call_tasks))
    .group_by(_task.customer_id)
)
_EVERYONES_CALLS, _CALLS = Query(_calls), Query(_calls.where(among(_task.customer_id, "ids")))
# By invoice and due date, since a merge moves a remainder to an item that was never paid.
_PART_PAID = Query(
    select(items.c.document_id, items.c.due_on).where(
        mine(items),
        among(items.c.document_id, "ids"),
        exists().where(mine(lines), lines.c.item_id == items.c.id, lines.c.source_id.is_not(None)),
    )
)

_day = cache(date.fromisoformat)
_OLDEST_FIRST = attrgetter("due", "currency", "invoice_id", "item_id")


def _timetables(tx: Tx) -> dict[int, Timetable]:
    calendar = hours.calendar(tx)
    return {id: Timetable(each.steps, calendar) for id, each in sequences.every(tx).items()}


def candidates(tx: Tx) -> list[int]:
    """Whom the calendar alone would have reminded today. Amounts and holds may yet excuse them.

    Among a customer's debts that had the same last step, the oldest reaches the next one first.
    """
    timetables, found = _timetables(tx), set()
    followed = {row.customer_id: row.sequence_id for row in tx.find_all(own.followers)}
    calls = {row.customer_id: row for row in tx.all(_EVERYONES_CALLS)}
    for id, step, due, day in tx.all(_OLDEST_AT_EACH_STEP):
        if id in found or (sequence_id := followed.get(id, sequences.default_id(tx))) is None:
            continue
        account = Account(id, timetables[sequence_id])
        if id in calls:
            _note_calls(account, calls[id])
        if may_be_due(account, Debt(0, 0, "", due, due, LIRA, 0, 0, step, day), tx.today):
            found.add(id)
    return sorted(found)


def _note_calls(account: Account, calls: Row) -> None:
    account.call_open, account.last_call_closed = bool(calls.open), calls.closed_on or date.min


class Book:
    """The accounts of those who follow a sequence and have a debt to mention by `through`."""

    def __init__(self, tx: Tx, through: date) -> None:
        self._tx, self._timetables = tx, _timetables(tx)
        notice = max(0, *(-each.steps[0].offset for each in self._timetables.values()))
        following = hours.calendar(tx).sending_day_from(through + timedelta(1))
        self._horizon = following + timedelta(notice)

    def in_name_order(self) -> Iterator[list[tuple[Row, Account]]]:
        """Every account with its customer, read a batch at a time."""
        return map(self._with_accounts, batches.in_name_order(self._tx))

    def as_stored(self) -> Iterator[list[tuple[Row, Account]]]:
        return map(self._with_accounts, batches.as_stored(self._tx))

    def account(self, customer_id: int) -> Account | None:
        return self.accounts([customer_id]).get(customer_id)

    def _with_accounts(self, batch: list[Row]) -> list[tuple[Row, Account]]:
        found = self.accounts([customer.id for customer in batch])
        return [(customer, found[customer.id]) for customer in batch if customer.id in found]

    def accounts(self, customer_ids: Collection[int]) -> dict[int, Account]:
        tx = self._tx
        followed = sequences.followed_by_each(tx, customer_ids)
        owed = _debts(tx, tx.all(_DEBTS, ids=followed, horizon=self._horizon))
        found = {id: Account(id, self._timetables[followed[id]], owed[id]) for id in owed}
        for id, currency, amount in tx.all(_CREDITS, ids=found):
            found[id].credit[currency] = found[id].credit.get(currency, 0) - amount
        for calls in tx.all(_CALLS, ids=found):
            _note_calls(found[calls.customer_id], calls)
        for (id,) in tx.all(_REMINDED, ids=found, today=tx.today):
            found[id].last_reminded = tx.today
        _hold_accounts(tx, found)
        _hold_invoices(tx, found.values())
        return found


def _debts(tx: Tx, rows: list[Row]) -> dict[int, list[Debt]]:
    minimum, small = policy.current(tx).minimum, []
    debts: dict[int, list[Debt]] = {}
    for customer, id, invoice, number, issued, due, currency, amount, lira, step, day in rows:
        lira = amount if lira is None else lira
        debt = Debt(
            id, invoice, number, _day(issued), _day(due), currency, amount, lira,
            step, day and _day(day),
        )  # fmt: skip
        debts.setdefault(customer, []).append(debt)
        if lira < minimum:
            small.append(debt)
    for own_debts in debts.values():
        own_debts.sort(key=_OLDEST_FIRST)
    if small:
        ids = {debt.invoice_id for debt in small}
        part_paid = {(id, due) for id, due in tx.all(_PART_PAID, ids=ids)}
        for debt in small:
            debt.part_paid = (debt.invoice_id, debt.due) in part_paid
    return debts


def _hold_accounts(tx: Tx, accounts: dict[int, Account]) -> None:
    holds = [
        *tx.all(_PROMISES, ids=accounts),
        *((each.customer_id, each.through) for each in pauses.of_whole_accounts(tx, accounts)),
        *((id, None) for id in bank_news.likely_payers(tx, accounts)),
    ]
    for id, through in holds:
        accounts[id].held_through = max(accounts[id].held_through, through or date.max)


def _hold_invoices(tx: Tx, accounts: Collection[Account]) -> None:
    """By invoice and not by customer, since a virman hands a debt to another with its holds."""
    ids = [debt.invoice_id for account in accounts for debt in account.debts]
    disputed, paused = disputes.of_invoices(tx, ids), dict[int, date]()
    for pause in pauses.of_invoices(tx, ids):
        through = pause.through or date.max
        paused[pause.invoice_id] = max(paused.get(pause.invoice_id, through), through)
    for account in accounts if disputed or paused else ():
        left: dict[int, int] = {}
        for debt in account.debts:
            if (id := debt.invoice_id) in paused:
                debt.held_through = paused[id]
            if id in disputed:
                debt.disputed = min(left.setdefault(id, disputed[id]), debt.amount)
                left[id] -= debt.disputed
