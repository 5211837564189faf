"""A cheque's events and bordros, and the rule that its entries are undone only through it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select

from tahsil.cheques.states import State
from tahsil.cheques.tables import bordros, cheque_entries, cheque_events, cheques
from tahsil.companies import counters
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import journal
from tahsil.ledger.posting import Posting
from tahsil.ledger.tables import entries

RECEIVE, UNDO = "receive", "undo"
_ENTRIES_AMONG = Query(
    select(cheque_entries.c.id).where(mine(cheque_entries), among(cheque_entries.c.id, "ids"))
)


@dataclass(frozen=True, slots=True)
class Event:
    step: str
    state: State
    day: date
    holder: str = ""
    bank_account_id: int | None = None
    paid: int = 0
    bordro_id: int | None = None
    note: str = ""


def events_of(tx: Tx, cheque_id: int) -> list[Row]:
    found = tx.find_all(cheque_events, cheque_id=cheque_id)
    return sorted(found, key=lambda event: event.position)


def standing_events(tx: Tx, cheque_id: int) -> list[Row]:
    return [e for e in events_of(tx, cheque_id) if not e.is_undone and e.step != UNDO]


def add_event(tx: Tx, cheque_id: int, event: Event, entry_ids: Sequence[int]) -> None:
    earlier = events_of(tx, cheque_id)
    booked_on = max(
        [tx.get(entries, id).booked_on for id in entry_ids]
        or [journal.booking_day(tx, event.day, external=True)]
    )
    booked_on = max(booked_on, earlier[-1].booked_on) if earlier else booked_on
    place = {
        "state": str(event.state),
        "holder": event.holder,
        "bank_account_id": event.bank_account_id,
    }
    event_id = tx.insert(
        cheque_events,
        cheque_id=cheque_id,
        position=len(earlier),
        step=str(event.step),
        day=event.day,
        booked_on=booked_on,
        paid=event.paid,
        bordro_id=event.bordro_id,
        note=event.note,
        author=tx.actor,
        recorded_at=tx.now,
        **place,
    )
    tx.insert_many(cheque_entries, [{"id": id, "event_id": event_id} for id in entry_ids])
    tx.update(cheques, cheque_id, state_on=booked_on, **place)


def new_bordro(
    tx: Tx, step: str, day: date, *, customer_id: int | None, holder: str = "", note: str = ""
) -> int:
    number = f"BRD{day.year}-{counters.next_number(tx, f'bordro {day.year}'):06}"
    return tx.insert(
        bordros,
        number=number,
        step=str(step),
        day=day,
        customer_id=customer_id,
        holder=holder,
        note=note,
    )


def locked(tx: Tx, cheque_ids: Iterable[int]) -> list[Row]:
    """The cheques as they stand once their customers are locked."""
    ids = list(dict.fromkeys(cheque_ids))
    journal.lock_customers(tx, {tx.get(cheques, id).customer_id for id in ids})
    return [tx.get(cheques, id) for id in ids]


def refuse_outside_reversal(tx: Tx, postings: Sequence[Posting]) -> None:
    ids = [posting.reverses_id for posting in postings if posting.reverses_id]
    if ids and tx.first(_ENTRIES_AMONG, ids=ids):
        raise Refusal(_("This entry belongs to a cheque or note. Undo it on that page."))
