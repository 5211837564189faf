"""Keeping the suggestions in step with the books.

No posting pays for this. A mark remembers how far the journal had come; `notice_changes` flags the
lines that later entries may concern, and `refresh` matches flagged lines again, a few at a time.
"""

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from datetime import date, timedelta
from typing import Any

from sqlalchemy import and_, bindparam, func, literal_column, select, update

from tahsil.banking import payouts, posting
from tahsil.banking.judging import judge
from tahsil.banking.lines import (
    APPLIED,
    LIKELY_PERCENT,
    OTHER,
    PARKED,
    REVIEW,
    SURE_PERCENT,
    UNDECIDED,
    Action,
    Judgement,
    columns_for,
    proposals_of,
)
from tahsil.banking.matching.values import Kind
from tahsil.banking.tables import bank_lines, bank_links, bank_marks
from tahsil.companies import service as companies
from tahsil.core.days import FIRST_DAY
from tahsil.core.errors import Refusal, Unavailable
from tahsil.customers import edition
from tahsil.db.functions import among, spelled, total
from tahsil.db.ids import IDS_A_SECOND
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import SYSTEM, Tx
from tahsil.imports import history
from tahsil.imports.tables import imports
from tahsil.ledger import journal, kinds, settling
from tahsil.ledger.accounts import ITEM_ROLES
from tahsil.ledger.tables import entries, lines
from tahsil.rates.tables import exchange_rates

LINES_AT_ONCE = 200
# Up to this many stale lines are all refreshed for someone who is waiting to see any of them.
FEW_LINES = 20
# How long after its id was made an entry may still commit.
_COMMITS_WITHIN = 5 * IDS_A_SECOND
Shown = Callable[[Tx], Sequence[Row]]
_line = bank_lines.c
_is_undecided = _line.status.in_(list(UNDECIDED))
_is_doubtful = _line.confidence < SURE_PERCENT
# Set aside by Tahsil, and worth another look once more is known.
_was_aside = and_(_line.action.is_(None), _line.decided_by.is_(None))
_may_yet_match = _line.kind.in_([Kind.CHEQUE.value, *(kind.value for kind in payouts.KINDS)])
# Undecided, with suggestions that stand. Spelled as in its index, which parameters would hide.
IS_FRESH = and_(
    _line.status.in_(spelled(*UNDECIDED)),
    _line.is_stale == literal_column("false"),
    _line.confidence >= 0,  # or SQLite prefers the index of statuses
)
# This chooses by ids, which the index of statuses gives without reading the decided lines.
_indexed = bank_lines.alias("indexed")
_ids = select(_indexed.c.id).where(mine(_indexed))
_among_aside = _line.id.in_(
    _ids.where(
        _indexed.c.status == OTHER,
        _indexed.c.booked_on >= bindparam("since"),
        _indexed.c.amount > 0,
    )
)


def flagging(*conditions: Any) -> Query:
    fresh = update(bank_lines).where(mine(bank_lines), ~_line.is_stale, *conditions)
    return Query(fresh.values(is_stale=True))


_FLAG_UNDECIDED = flagging(IS_FRESH)
_FLAG_ASIDE = flagging(_among_aside, _was_aside)
_FLAG_DOUBTFUL = flagging(IS_FRESH, _is_doubtful)
_FLAG_UNMATCHED = flagging(_among_aside, _was_aside, _may_yet_match)
_FLAG_DOUBTFUL_OF = flagging(among(_line.customer_id, "ids"), _is_undecided, _is_doubtful)
_FLAG_CHEQUES = flagging(IS_FRESH, _line.action == Action.COLLECT.value)
_FLAG_CUSTOMERS = flagging(among(_line.customer_id, "ids"), _is_undecided)
_FLAG_LINES = flagging(among(_line.id, "ids"))
_MARK_FRESH = Query(
    update(bank_lines).where(mine(bank_lines), among(_line.id, "ids")).values(is_stale=False)
)
_LAST_ENTRY = Query(select(func.max(entries.c.id)).where(mine(entries)))
_ENTRY_COUNT = Query(
    select(func.count()).where(
        mine(entries), entries.c.id.between(bindparam("first"), bindparam("last"))
    )
)
_OTHER_IMPORTS = Query(
    select(total(imports.c.steps)).where(mine(imports), imports.c.kind != "bank")
)
_RATES = Query(select(func.count()).where(mine(exchange_rates)))
_paid = entries.alias("paid")
# Null for an entry that no bank line made. By the document, so that credit which a payment applies
# on a later day counts as that payment. As an EXISTS, PostgreSQL would read every link for it.
_was_foreseen = select(
    and_(bank_links.c.is_foreseen, entries.c.recorded_at == _paid.c.recorded_at)
).where(
    mine(bank_links, entries, _paid),
    entries.c.id == lines.c.entry_id,
    entries.c.kind.in_([kinds.PAYMENT, kinds.APPLICATION]),
    bank_links.c.id == entries.c.document_id,
    _paid.c.id == bank_links.c.id,
)
_TOUCHED = Query(
    select(lines.c.customer_id, _was_foreseen.scalar_subquery().label("was_foreseen"))
    .where(
        mine(lines),
        lines.c.entry_id > bindparam("after"),
        lines.c.role.in_([role.value for role in ITEM_ROLES]),
    )
    .distinct()
)
_in_order = _line.booked_on, _line.id
# Also as its partial index spells it: for `is_stale = 1` alone, SQLite reads every line.
IS_STALE = and_(_line.is_stale, literal_column("bank_lines.is_stale"))
_stale = select(bank_lines).where(mine(bank_lines), IS_STALE).order_by(*_in_order)
_STALE = Query(_stale.limit(bindparam("most")))
_WITH_SIBLINGS = Query(
    select(bank_lines)
    .where(mine(bank_lines), among(_line.customer_id, "ids"), _is_undecided)
    .order_by(*_in_order)
)
_LOCK = Query(select(bank_marks).where(mine(bank_marks)).with_for_update())
_ANY_LINE = Query(select(_line.id).where(mine(bank_lines)).limit(1))


def lock_queue(tx: Tx) -> None:
    """Whoever changes a line holds this, so that two people never decide one line together."""
    if lock_queue not in tx.memory:
        companies.current(tx)  # the company's row is always locked first
        if not tx.first(_LOCK):
            tx.insert_if_new(bank_marks, entry_id=0, digest=0)
            tx.first(_LOCK)
        tx.memory[lock_queue] = True


def last_entry_id(tx: Tx) -> int:
    return tx.scalar(_LAST_ENTRY) or 0


def digest_of(tx: Tx) -> int:
    """Of all but the journal that suggestions depend on."""
    others = tx.scalar(_OTHER_IMPORTS), tx.scalar(_RATES), history.opening_day(tx)
    return journal.digest([edition.current(tx), settling.mark_of_disputes(tx), others])


def _sealed(tx: Tx, entry_id: int, digest: int) -> int:
    """Also changes if an entry with an earlier id commits afterwards, as PostgreSQL allows."""
    recent = tx.scalar(_ENTRY_COUNT, first=entry_id - _COMMITS_WITHIN, last=entry_id)
    return journal.digest([digest, recent])


def is_behind(tx: Tx, shown: Shown | None = None) -> bool:
    """Whether `catch_up`, or `catch_up_on` these lines, has anything to do. It needs no write."""
    if not tx.first(_ANY_LINE):
        return False
    stored, entry_id = tx.find(bank_marks), last_entry_id(tx)
    is_marked = (
        stored is not None
        and stored.entry_id == entry_id
        and stored.digest == _sealed(tx, entry_id, digest_of(tx))
    )
    return not is_marked or bool(_stale_for(tx, shown) if shown else tx.all(_STALE, most=1))


def _stale_for(tx: Tx, shown: Shown) -> list[Row]:
    stale = tx.all(_STALE, most=FEW_LINES + 1)
    return stale if len(stale) <= FEW_LINES else [row for row in shown(tx) if row.is_stale]


def touched_since(tx: Tx, entry_id: int) -> tuple[set[int], set[int]]:
    """The customers whose items have changed: by bank lines, unforeseen, and in other ways."""
    rows = [row for row in tx.all(_TOUCHED, after=entry_id) if not row.was_foreseen]
    by_bank = {row.customer_id for row in rows if row.was_foreseen is not None}
    return by_bank, {row.customer_id for row in rows if row.was_foreseen is None}


def notice_changes(tx: Tx) -> None:
    lock_queue(tx)
    stored, entry_id, digest = tx.find(bank_marks), last_entry_id(tx), digest_of(tx)
    sealed = _sealed(tx, entry_id, digest)  # first, so that nothing commits unseen in between
    if stored is None or stored.digest != _sealed(tx, stored.entry_id, digest):
        tx.run(_FLAG_UNDECIDED)
        tx.run(_FLAG_ASIDE, since=FIRST_DAY)
    elif stored.entry_id == entry_id:
        return
    else:
        by_bank, otherwise = touched_since(tx, stored.entry_id)
        flag_customers(tx, by_bank | otherwise)
        tx.run(_FLAG_CHEQUES)  # a cheque can move on without touching its customer's items
        if otherwise:
            flag_doubtful(tx)
    tx.put(bank_marks, entry_id=entry_id, digest=sealed)


def flag_doubtful(tx: Tx, customer_id: int | None = None) -> None:
    """Sure lines allow for each other, but a doubtful one may have counted on their invoices."""
    if customer_id:
        tx.run(_FLAG_DOUBTFUL_OF, ids=[customer_id])
    else:
        tx.run(_FLAG_DOUBTFUL)
        tx.run(_FLAG_UNMATCHED, since=tx.today - payouts.WINDOW - timedelta(days=30))


def flag_customers(tx: Tx, customer_ids: Collection[int]) -> None:
    if customer_ids:
        tx.run(_FLAG_CUSTOMERS, ids=customer_ids)


def catch_up(tx: Tx, most: int = LINES_AT_ONCE) -> bool:
    """Refresh the oldest stale lines. True while more may be left."""
    notice_changes(tx)
    stale = tx.all(_STALE, most=most)
    refresh(tx, stale)
    return len(stale) == most


def catch_up_on(tx: Tx, shown: Shown) -> None:
    """Refresh the lines that are about to be shown. The worker sees to a long queue's rest."""
    notice_changes(tx)
    # A line that applies by itself makes room for another. This ends, since a round flags only
    # lines that come after one which it has refreshed.
    while stale := _stale_for(tx, shown):
        is_long = len(tx.all(_STALE, most=FEW_LINES + 1)) > FEW_LINES
        refresh(tx, stale, max(map(_place, shown(tx))) if is_long else None)


def refresh(tx: Tx, stale: Sequence[Row], through: tuple[date, int] | None = None) -> None:
    """Together with their customers' other lines, which compete for the same invoices.

    Those that come after the place `through` are left for later, which spares reading their days.
    """
    if not stale:
        return
    together: dict[int, Row] = {}
    customer_ids = {row.customer_id for row in stale if row.customer_id}
    joining = [*stale, *tx.all(_WITH_SIBLINGS, ids=customer_ids)]
    while joining:
        together |= {row.id: row for row in joining}
        rows = sorted(together.values(), key=_place)
        end = bisect_right(rows, through, key=_place) if through else len(rows)
        rows, later = rows[:end], rows[end:]
        judgements = judge(tx, rows, later)
        # A line may turn out to be another customer's, whose lines then compete with it too.
        found = _likely_payers(judgements) - customer_ids
        customer_ids |= found
        siblings = tx.all(_WITH_SIBLINGS, ids=found) if found else []
        joining = [row for row in siblings if row.id not in together]
    actor, tx.actor = tx.actor, SYSTEM  # whoever looked at the queue did not decide these
    try:
        has_changed = _store(tx, rows, judgements)
    finally:
        tx.actor = actor
    if has_changed and later:
        tx.run(_FLAG_LINES, ids=[row.id for row in later])


def _likely_payers(judgements: Sequence[Judgement]) -> set[int]:
    best = (proposal for each in judgements for proposal in each.proposals[:1])
    return {p.customer_id for p in best if p.customer_id and p.confidence >= LIKELY_PERCENT}


def _place(line: Row) -> tuple[date, int]:
    return line.booked_on, line.id


def _store(tx: Tx, rows: Sequence[Row], judgements: Sequence[Judgement]) -> bool:
    """True if any line's outcome is another than before."""
    mark_fresh(tx, [row.id for row in rows if row.is_stale])
    has_changed = False
    for row, judgement in zip(rows, judgements, strict=True):
        if _changes(row, columns := outcome_of(tx, row, judgement)):
            tx.update(bank_lines, row.id, **columns)
            has_changed = True
    return has_changed


def mark_fresh(tx: Tx, line_ids: Collection[int]) -> None:
    tx.run(_MARK_FRESH, ids=line_ids)


def _changes(line: Row, columns: dict[str, Any]) -> bool:
    stored = line._asdict() | {"suggestions": tuple(proposals_of(line)), "is_stale": False}
    return any(stored[name] != value for name, value in columns.items())


def waiting_columns(judgement: Judgement) -> dict[str, Any]:
    """A line's columns before anything is posted for it."""
    kind = judgement.kind.value if judgement.kind else None
    proposals = judgement.proposals if judgement.status == REVIEW else ()
    return {"status": judgement.status, "kind": kind, **columns_for(proposals)}


def outcome_of(tx: Tx, line: Row, judgement: Judgement) -> dict[str, Any]:
    """Post what needs no person, and give the line's new columns."""
    if line.status == PARKED:
        return columns_for(judgement.proposals if judgement.status == REVIEW else ())
    if judgement.is_automatic and apply(tx, line, judgement):
        return applied_columns(tx, judgement)
    return waiting_columns(judgement)


def applied_columns(tx: Tx, judgement: Judgement) -> dict[str, Any]:
    status = APPLIED if judgement.status == REVIEW else OTHER
    done = {"status": status, "decided_at": tx.now, **columns_for(judgement.proposals)}
    return waiting_columns(judgement) | done


def apply(tx: Tx, line: Row, judgement: Judgement) -> bool:
    """False if the ledger refuses, as it may when the books changed a moment ago."""
    try:
        with tx.savepoint():
            posting.carry_out(tx, line, judgement.proposals[0])
    except Unavailable:
        raise
    except Refusal:
        return False
    return True
