"""What colleagues write down about a customer."""

from sqlalchemy import bindparam, select

from tahsil.companies import audit
from tahsil.core.errors import Forbidden, Refusal
from tahsil.core.i18n import N_, _
from tahsil.core.lengths import at_most
from tahsil.customers import service as customers
from tahsil.customers.tables import notes
from tahsil.db.ids import ID_MAX
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

LENGTH_MAX = 4000

_LATEST = Query(
    select(notes)
    .where(
        mine(notes),
        notes.c.customer_id == bindparam("customer_id"),
        notes.c.id < bindparam("before"),
    )
    .order_by(notes.c.id.desc())
    .limit(bindparam("most"))
)


def add(tx: Tx, customer_id: int, text: str) -> int:
    customers.get(tx, customer_id)
    if not (text := text.strip()):
        raise Refusal(_("Write the note first."), field="text")
    at_most(LENGTH_MAX, text, "text")
    return tx.insert(notes, customer_id=customer_id, text=text, author=tx.actor, at=tx.now)


def remove(tx: Tx, id: int) -> None:
    note = tx.get(notes, id)
    if note.author != tx.actor:
        raise Forbidden(_("Only the person who wrote a note can delete it."))
    tx.delete(notes, id=id)
    audit.record(tx, N_("Note deleted"), note.customer_id)


def latest(tx: Tx, customer_id: int, most: int, before: int = ID_MAX) -> list[Row]:
    return tx.all(_LATEST, customer_id=customer_id, most=most, before=before)
