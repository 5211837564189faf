"""Undoing an entry by a linked reversal.

Lines without an item are mirrored exactly. Items are put right as they stand now: money that paid
a cancelled invoice becomes credit, and a reversed payment reopens whatever it has paid since.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date

from sqlalchemy import and_, select

from tahsil.core.errors import Conflict, Refusal
from tahsil.core.i18n import _
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger import balances, journal, kinds
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import REALISED, Allocation, Item, Posting
from tahsil.ledger.tables import entries, items, lines

_reversal = entries.alias("reversal")
# The null test lets PostgreSQL gather the reversals from their index, and not from every entry.
IS_REVERSED = (
    select(_reversal.c.id)
    .where(
        mine(_reversal),
        _reversal.c.reverses_id.is_not(None),
        _reversal.c.reverses_id == entries.c.id,
    )
    .exists()
)
_write_offs = (
    select(entries.c.id)
    .distinct()
    .select_from(lines.join(entries, and_(mine(entries), entries.c.id == lines.c.entry_id)))
    .where(
        mine(lines),
        among(lines.c.item_id, "ids"),
        entries.c.kind.in_([kinds.WRITE_OFF, kinds.ROUNDING]),
        ~IS_REVERSED,
    )
)
_WRITTEN_OFF = Query(_write_offs)
_WRITTEN_OFF_ITEMS = Query(_write_offs.with_only_columns(lines.c.item_id))
_UNREVERSED = Query(select(entries).where(mine(entries), among(entries.c.id, "ids"), ~IS_REVERSED))
_LINES_OF = Query(
    select(lines)
    .where(mine(lines), among(lines.c.entry_id, "ids"))
    .order_by(lines.c.entry_id, lines.c.position)
)
_ITEMS_OF = Query(
    select(*items.c["document_id", "entry_id", "customer_id"])
    .where(mine(items), among(items.c.document_id, "ids"))
    .order_by(items.c.document_id, items.c.id)
)
_RECOVERIES = Query(
    select(entries.c.id).where(
        mine(entries),
        among(entries.c.document_id, "ids"),
        entries.c.kind == kinds.RECOVERY,
        ~IS_REVERSED,
    )
)


def reversal_of(tx: Tx, entry_id: int) -> Row | None:
    return tx.find(entries, reverses_id=entry_id)


def reverse(
    tx: Tx, entry_id: int, *, day: date | None = None, kind: str = kinds.REVERSAL, memo: str = ""
) -> Posting:
    """Without a `day`, it is booked as close to the original as the past and the lock allow.

    A document's own package wraps this, to mark the invoice or payment as well.
    """
    entry = tx.get(entries, entry_id)
    own_lines = tx.find_all(lines, entry_id=entry_id)
    document_items = tx.find_all(items, document_id=entry.document_id)
    customer_ids = {row.customer_id for row in [*own_lines, *document_items] if row.customer_id}
    journal.lock_customers(tx, customer_ids)
    if entry.reverses_id:
        raise Refusal(_("A reversal cannot itself be reversed. Record the event again instead."))
    if reversal_of(tx, entry_id):
        raise Conflict(_("This is already reversed."))
    if entry.kind == kinds.WRITE_OFF and tx.first(_RECOVERIES, ids=[entry_id]):
        raise Refusal(_("Money was recovered on this write-off. Reverse that first."))

    posting = reversal_for(entry, day, kind, memo)
    with tx.savepoint():
        if document_items and document_items[0].entry_id == entry_id:
            item_ids = [item.id for item in document_items]
            for write_off in tx.all(_WRITTEN_OFF, ids=item_ids):
                posting.wait_for(reverse(tx, write_off.id, day=day).booked_on)
            # Read afresh: what those reopened on a merged record has moved to new items.
            own_items = balances.of_documents(tx, [entry.document_id])
            _close_document(posting, own_lines, own_items, balances.allocations(tx, own_items))
        else:
            _mirror_items(tx, posting, own_lines)
        mirror_the_rest(posting, own_lines)
        journal.post(tx, posting)
    return posting


def undo_many(tx: Tx, entry_ids: Sequence[int], memo: str = "") -> list[Posting]:
    """The same as undoing each in turn, but a set at a time wherever they share no item."""
    found = {entry.id: entry for entry in tx.all(_UNREVERSED, ids=entry_ids)}
    own_lines = _grouped(tx.all(_LINES_OF, ids=found), "entry_id")
    rows = tx.all(_ITEMS_OF, ids={entry.document_id for entry in found.values()} - {None})
    journal.lock_customers(tx, {row.customer_id for row in rows})
    opened_by = {row.document_id: row.entry_id for row in reversed(rows)}
    standing = balances.of_documents(tx, opened_by)
    own_items = _grouped(standing, "document_id")
    allocations: dict[int, list[Allocation]] = defaultdict(list)
    for each in balances.allocations(tx, standing):
        for document_id in {each.source.document_id, each.item.document_id}:
            allocations[document_id].append(each)
    taken = {row.item_id for row in tx.all(_WRITTEN_OFF_ITEMS, ids=[i.id for i in standing])}

    together: dict[int, Posting] = {}
    for entry in filter(None, map(found.get, entry_ids)):
        own, paid = own_items[entry.document_id], allocations[entry.document_id]
        if opened_by.get(entry.document_id) != entry.id:
            break  # nothing here knows which items it touches, so the order must be kept
        touched = {item.id for item in own} | {i.id for a in paid for i in (a.source, a.item)}
        if taken.isdisjoint(touched):
            posting = together[entry.id] = reversal_for(entry, None, kinds.UNDO, memo)
            _close_document(posting, own_lines[entry.id], own, paid)
            mirror_the_rest(posting, own_lines[entry.id])
        taken |= touched
    journal.post(tx, *together.values())
    return [together.get(id) or reverse(tx, id, kind=kinds.UNDO, memo=memo) for id in entry_ids]


def _grouped(rows: Iterable[Row], column: str) -> dict[int, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[getattr(row, column)].append(row)
    return groups


def reversal_for(entry: Row, day: date | None, kind: str, memo: str) -> Posting:
    return Posting(
        kind,
        f"reversal:{entry.id}",
        day or entry.value_on,
        external=day is None,
        document_id=entry.document_id,
        reverses_id=entry.id,
        memo=memo,
        not_before=entry.booked_on,
    )


def _direct_changes(own_lines: list[Row]) -> dict[int, tuple[int, int]]:
    """By how much the entry debited each item, other than by allocating."""
    changes: dict[int, tuple[int, int]] = defaultdict(lambda: (0, 0))
    for line in own_lines:
        if line.item_id:
            id, lira = (
                (line.source_id, line.source_lira) if line.source_id else (line.item_id, line.lira)
            )
            changes[id] = changes[id][0] + line.amount, changes[id][1] + lira
    return changes


def _close_document(
    posting: Posting, own_lines: list[Row], own_items: list[Item], allocations: list[Allocation]
) -> None:
    for allocation in allocations:
        posting.unapply(allocation, allocation.amount)
    original = sum(abs(amount) for amount, _lira in _direct_changes(own_lines).values())
    if any(item.role == Role.DOUBTFUL and item.amount for item in own_items):
        raise Refusal(_("This debt was moved to doubtful receivables. Reverse that first."))
    if sum(item.amount for item in own_items) != original:
        raise Refusal(_("Part of this was refunded or moved elsewhere. Reverse that first."))
    for item in own_items:
        posting.wait_for(item.raised_on)
        posting.lower(item, item.amount)


def _mirror_items(tx: Tx, posting: Posting, own_lines: list[Row]) -> None:
    ids = {id for line in own_lines for id in (line.item_id, line.source_id) if id}
    touched: dict[int, Item] = balances.by_id(tx, ids)
    settling = [line for line in own_lines if line.source_id]
    standing = balances.allocations(tx, touched.values()) if settling else []
    by_pair = {(each.source.id, each.item.id): each for each in standing}
    moved_on = Refusal(_("Later entries have built on this one. Reverse those first."))

    for line in settling:
        if line.amount < 0:
            allocation = by_pair.get((line.source_id, line.item_id))
            if allocation is None or allocation.amount < -line.amount:
                raise moved_on
            posting.unapply(allocation, -line.amount)
    for id, (debit, lira) in _direct_changes(own_lines).items():
        item = touched[id]
        raised = -debit if item.is_credit else debit
        if raised > item.amount:
            raise moved_on
        if raised > 0:
            posting.lower(item, raised)
        elif raised < 0:
            posting.change(item, -raised, abs(lira))
    for line in settling:
        # What it had reopened is paid again, unless other money has paid it meanwhile.
        source, item = touched[line.source_id], touched[line.item_id]
        if (amount := min(line.amount, item.amount, source.amount)) > 0:
            posting.apply(source, item, amount)


def mirror_the_rest(posting: Posting, own_lines: list[Row]) -> None:
    for line in own_lines:
        if line.item_id is None and line.detail != REALISED:
            posting.add(
                line.role,
                -line.lira,
                detail=line.detail,
                currency=line.currency,
                amount=-line.amount,
                customer_id=line.customer_id,
            )
    new_lines = posting.lines()
    if not new_lines:
        raise Refusal(_("Later entries have built on this one. Reverse those first."))
    # What is left over is the exchange difference of money that came or went at another rate.
    if rest := sum(line.lira for line in new_lines):
        customer_id = next(line.customer_id for line in own_lines if line.item_id)
        was_gain = rest < 0
        role = Role.EXCHANGE_GAIN if was_gain else Role.EXCHANGE_LOSS
        posting.add(role, -rest, detail=REALISED, customer_id=customer_id)
