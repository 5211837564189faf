"""Call tasks. A customer has at most one open, and it belongs to whoever is their rep."""

from sqlalchemy import bindparam, func, select, update

from tahsil.core.i18n import N_
from tahsil.db.functions import among, count_up_to
from tahsil.db.ids import new_id
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.reminders.tables import call_tasks

FOLLOW_UP, UNREACHABLE, ESCALATION = "follow_up", "unreachable", "escalation"
DISPUTE, BROKEN_PROMISE, BOUNCED = "dispute", "broken_promise", "bounced"
# From the least to the most pressing. A task keeps the most pressing of its reasons.
REASONS = {
    FOLLOW_UP: (N_("call|Still unpaid"), "neutral"),
    UNREACHABLE: (N_("call|No message could be sent"), "neutral"),
    ESCALATION: (N_("call|Reminders went unanswered"), "warn"),
    DISPUTE: (N_("call|Disputed an invoice"), "info"),
    BROKEN_PROMISE: (N_("call|Broke a promise"), "bad"),
    BOUNCED: (N_("call|Cheque or note unpaid"), "bad"),
}

_is_open = (mine(call_tasks), call_tasks.c.closed_on.is_(None))
_OPEN = Query(select(call_tasks).where(*_is_open))
_OPEN_OF = Query(select(call_tasks).where(*_is_open, among(call_tasks.c.customer_id, "ids")))
IS_DUE = (*_is_open, call_tasks.c.due_on <= bindparam("today"))
_DUE_COUNT = Query(count_up_to(select(call_tasks.c.customer_id).where(*IS_DUE)))
_ALL_DUE_COUNT = Query(select(func.count()).where(*IS_DUE))
_CLOSE = Query(
    update(call_tasks)
    .where(*_is_open, call_tasks.c.customer_id == bindparam("customer"))
    .values(closed_on=bindparam("today"))
)


def every_open(tx: Tx) -> list[Row]:
    return tx.all(_OPEN)


def open_of(tx: Tx, *customer_ids: int) -> list[Row]:
    return tx.all(_OPEN_OF, ids=customer_ids)


def count_due(tx: Tx) -> int:
    return int(tx.scalar(_ALL_DUE_COUNT, today=tx.today))


def count_for_badge(tx: Tx) -> int:
    return int(tx.scalar(_DUE_COUNT, today=tx.today))


def open_task(tx: Tx, customer_id: int, reason: str, note: str = "") -> None:
    """If one is open already, it comes up today."""
    facts = {"reason": reason, "note": note, "due_on": tx.today}
    if tx.insert_if_new(
        call_tasks, id=new_id(), customer_id=customer_id, created_at=tx.now, **facts
    ):
        return
    for task in open_of(tx, customer_id):
        is_graver = list(REASONS).index(reason) >= list(REASONS).index(task.reason)
        tx.update(call_tasks, task.id, **(facts if is_graver else {"due_on": tx.today}))


def close(tx: Tx, customer_id: int) -> None:
    tx.run(_CLOSE, customer=customer_id, today=tx.today)
