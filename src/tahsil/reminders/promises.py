"""Promises to pay. One holds reminders through its day, and is then judged by what came in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, timedelta

from sqlalchemy import and_, bindparam, or_, select, union_all

from tahsil.core.days import day_of, format_day
from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.money import require_positive
from tahsil.db.functions import among, in_set, row_by_row
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import journal
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items, lines
from tahsil.messaging import webhooks
from tahsil.reminders import bank_news, owing, policy, tasks
from tahsil.reminders.tables import promises

OPEN, KEPT, BROKEN, WITHDRAWN = "open", "kept", "broken", "withdrawn"
STATES = {
    OPEN: (N_("promise|Waiting"), "info"),
    KEPT: (N_("promise|Kept"), "good"),
    BROKEN: (N_("promise|Broken"), "bad"),
    WITHDRAWN: (N_("promise|Withdrawn"), "neutral"),
}
DAYS_AHEAD_MAX, PAYER_DAYS_AHEAD_MAX = 365, 30
# Otherwise a payer could put reminders off for ever, a month at a time.
_PAYER_WAITS_AFTER_BREAKING = timedelta(days=90)

# Money shows as a line on its own credit item, or as the source of a line on a debt.
_money = (
    select(items.c.customer_id, *lines.c["entry_id", "booked_on", "lira"])
    .join_from(items, lines, and_(mine(lines), lines.c.item_id == items.c.id))
    .where(
        mine(items),
        lines.c.booked_on >= bindparam("since"),
        lines.c.entry_id > bindparam("promise"),
        or_(lines.c.role == Role.CREDIT.value, lines.c.source_id.is_not(None)),
    )
)
_is_theirs, _is_open = among(items.c.customer_id, "ids"), items.c.settled_on.is_(None)
_is_settled_since = items.c.settled_on.between(bindparam("since"), date.max)
# A few customers' items are sooner read than all that were settled lately.
_FEW_PROMISES = 20
_FROM_FEW = Query(_money.where(_is_theirs, row_by_row(_is_open | _is_settled_since)))
_FROM_MANY = Query(
    union_all(
        _money.where(_is_theirs, _is_open),
        _money.where(in_set(items.c.customer_id, "ids"), _is_settled_since),
    )
)


def of(tx: Tx, customer_id: int) -> list[Row]:
    return tx.find_all(promises, customer_id=customer_id)


def every_open(tx: Tx) -> list[Row]:
    return tx.find_all(promises, state=OPEN)


def make(tx: Tx, customer_id: int, lira: int, day: date, contact: str = "", note: str = "") -> int:
    """It replaces the customer's open promise, and closes their call task."""
    journal.lock_customers(tx, [customer_id])
    require_positive(lira)
    _require_within(tx, day, DAYS_AHEAD_MAX)
    tx.update(promises, {"customer_id": customer_id, "state": OPEN}, state=WITHDRAWN)
    words = {"contact": policy.checked_note(contact, "contact"), "note": policy.checked_note(note)}
    facts = {"customer_id": customer_id, "lira": lira, "day": day, "state": OPEN}
    id = tx.insert(promises, author=tx.actor, created_at=tx.now, **facts, **words)
    if tx.actor != policy.PAYER:
        tasks.close(tx, customer_id)
    policy.wake(tx)
    webhooks.publish(tx, "promise.made", customer_id, id=str(id), amount=lira, date=day)
    return id


def payer_may_promise(tx: Tx, customer_id: int) -> bool:
    since = tx.today - _PAYER_WAITS_AFTER_BREAKING
    return not any(
        promise.state == OPEN or (promise.state in (BROKEN, WITHDRAWN) and promise.day > since)
        for promise in of(tx, customer_id)
    )


def make_as_payer(tx: Tx, customer_id: int, day: date, note: str = "") -> int:
    """It silences every reminder until that day, so it is for all that is due by then."""
    journal.lock_customers(tx, [customer_id])
    _require_within(tx, day, PAYER_DAYS_AHEAD_MAX)
    if not payer_may_promise(tx, customer_id):
        raise Conflict(_("You have given a date before. Please call us to agree on a new one."))
    if not (lira := owing.due(tx, customer_id, day)):
        raise Refusal(_("Nothing falls due by that day, so there is no need."), field="day")
    return make(tx, customer_id, lira, day, note=note)


def _require_within(tx: Tx, day: date, days: int) -> None:
    last = tx.today + timedelta(days)
    if not tx.today <= day <= last:
        raise Refusal(_("Choose a day from today to {last}.", last=format_day(last)), field="day")


def withdraw(tx: Tx, id: int) -> None:
    tx.update(promises, {"id": tx.get(promises, id).id, "state": OPEN}, state=WITHDRAWN)


def open_of(tx: Tx, customer_id: int) -> Row | None:
    return tx.find(promises, customer_id=customer_id, state=OPEN)


def _money_since(tx: Tx, made: Sequence[Row]) -> dict[int, list[Row]]:
    """By customer, from the earliest of these promises on."""
    found: dict[int, list[Row]] = defaultdict(list)
    if made:
        for line in tx.all(
            _FROM_MANY if len(made) > _FEW_PROMISES else _FROM_FEW,
            ids=[promise.customer_id for promise in made],
            since=day_of(min(promise.created_at for promise in made)),
            promise=min(promise.id for promise in made),
        ):
            found[line.customer_id].append(line)
    return found


def _still_to_come(tx: Tx, made: Sequence[Row]) -> Iterator[tuple[Row, int]]:
    owed, money = owing.of(tx, [promise.customer_id for promise in made]), _money_since(tx, made)
    for promise in made:
        since = day_of(promise.created_at)
        received = -sum(
            line.lira
            for line in money[promise.customer_id]
            if line.entry_id > promise.id and line.booked_on >= since
        )
        balance = owed[promise.customer_id].balance if promise.customer_id in owed else 0
        yield promise, max(min(promise.lira - received, balance), 0)


def judge(tx: Tx) -> None:
    """Settle the promises whose day has passed, but for those who may have paid unseen."""
    passed = [promise for promise in every_open(tx) if promise.day < tx.today]
    undecided = bank_news.likely_payers(tx, [promise.customer_id for promise in passed])
    for promise, lira in _still_to_come(tx, passed):
        if not lira:
            tx.update(promises, promise.id, state=KEPT)
        elif promise.customer_id not in undecided:
            tx.update(promises, promise.id, state=BROKEN)
            tasks.open_task(tx, promise.customer_id, tasks.BROKEN_PROMISE)
            facts = {"id": str(promise.id), "amount": promise.lira, "date": promise.day}
            webhooks.publish(tx, "promise.broken", promise.customer_id, **facts)


def for_forecast(tx: Tx) -> Iterator[tuple[int, date, int]]:
    coming = [promise for promise in every_open(tx) if promise.day >= tx.today]
    return ((each.customer_id, each.day, lira) for each, lira in _still_to_come(tx, coming) if lira)


def is_made_good(tx: Tx, task: Row) -> bool:
    """Whether the broken promise behind a call task has been paid since."""
    broken = tx.find_all(promises, customer_id=task.customer_id, state=BROKEN)
    return any(not lira for _promise, lira in _still_to_come(tx, broken[-1:]))
