"""Where an invoice stands, and how it got there. All of it is read from the journal."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import and_, bindparam, func, select

from tahsil.core.i18n import N_
from tahsil.db.functions import among, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.service import ISSUED
from tahsil.ledger import kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.balances import OPEN_AMOUNT
from tahsil.ledger.reversing import IS_REVERSED
from tahsil.ledger.tables import entries, items, lines

OPEN, PARTLY_PAID, OVERDUE, DOUBTFUL = "open", "partly_paid", "overdue", "doubtful"
PAID, WRITTEN_OFF, CLOSED, CANCELLED = "paid", "written_off", "closed", "cancelled"
UNUSED, USED = "unused", "used"
LABELS = {
    OPEN: N_("invoice|Open"),
    PARTLY_PAID: N_("invoice|Partly paid"),
    OVERDUE: N_("Overdue"),
    DOUBTFUL: N_("invoice|Doubtful"),
    PAID: N_("Paid"),
    WRITTEN_OFF: N_("invoice|Written off"),
    CLOSED: N_("invoice|Closed"),
    CANCELLED: N_("invoice|Cancelled"),
    UNUSED: N_("invoice|Credit left"),
    USED: N_("invoice|Applied"),
}

_ITEM_LINES = items.join(lines, and_(mine(lines), lines.c.item_id == items.c.id))
_WITH_ENTRIES = _ITEM_LINES.join(entries, and_(mine(entries), entries.c.id == lines.c.entry_id))
_ITEMS = Query(
    select(*items.c["document_id", "role", "due_on"], func.abs(OPEN_AMOUNT).label("amount")).where(
        mine(items), among(items.c.document_id, "ids")
    )
)
_sources = items.alias("sources")
_source_kind = (
    select(_sources.c.kind).where(mine(_sources), _sources.c.id == lines.c.source_id)
).scalar_subquery()
_CHANGES = Query(
    select(
        items.c.document_id,
        lines.c.amount,
        entries.c.kind,
        _source_kind.label("source_kind"),
        IS_REVERSED.label("is_reversed"),
    )
    .select_from(_WITH_ENTRIES)
    .where(mine(items), among(items.c.document_id, "ids"), entries.c.kind != kinds.INVOICE)
)
_moves = (
    select(lines.c.entry_id, total(lines.c.amount).label("amount"))
    .select_from(_ITEM_LINES)
    .where(mine(items), items.c.document_id == bindparam("id"))
    .group_by(lines.c.entry_id)
    .subquery()
)
_MOVES = Query(
    select(entries, _moves.c.amount, IS_REVERSED.label("is_reversed"))
    .join_from(_moves, entries, and_(mine(entries), entries.c.id == _moves.c.entry_id))
    .order_by(entries.c.id.desc())
)


@dataclass(frozen=True, slots=True)
class Standing:
    state: str
    open: int  # in the invoice's currency; of a credit note, what is unused
    due_on: date  # the earliest that is open


def of(tx: Tx, invoices: Sequence[Row]) -> dict[int, Standing]:
    """By invoice id, in two queries however many there are."""
    parts, changes = defaultdict(list), defaultdict(list)
    for item in tx.all(_ITEMS, ids=[invoice.id for invoice in invoices]):
        if item.amount:
            parts[item.document_id].append(item)
    for change in tx.all(_CHANGES, ids=[row.id for row in invoices if row.id not in parts]):
        changes[change.document_id].append(change)
    found = {}
    for invoice in invoices:
        own = parts[invoice.id]
        due_on = min((item.due_on for item in own), default=invoice.due_on)
        amount = sum(item.amount for item in own)
        if invoice.status != ISSUED:
            state = CANCELLED
        elif invoice.kind in CREDIT_KINDS:
            state = UNUSED if amount else USED
        elif not amount:
            state = _how_it_closed(changes[invoice.id])
        elif any(item.role == Role.DOUBTFUL for item in own):
            state = DOUBTFUL
        elif due_on < tx.today:
            state = OVERDUE
        else:
            state = PARTLY_PAID if amount < invoice.payable else OPEN
        found[invoice.id] = Standing(state, amount, due_on)
    return found


def moves(tx: Tx, document_id: int) -> list[Row]:
    """The entries that touched its items, newest first, each with its net `amount`."""
    return tx.all(_MOVES, id=document_id)


def _how_it_closed(changes: list[Row]) -> str:
    if any(change.kind == kinds.WRITE_OFF and not change.is_reversed for change in changes):
        return WRITTEN_OFF
    money = (kinds.PAYMENT, kinds.ADVANCE, kinds.OPENING_CREDIT)
    return PAID if sum(each.amount for each in changes if each.source_kind in money) else CLOSED
