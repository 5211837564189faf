"""Pieces of SQL that several reports share."""

from collections.abc import Callable
from datetime import date
from typing import Any

from sqlalchemy import (
    BigInteger,
    Date,
    and_,
    bindparam,
    case,
    func,
    literal_column,
    select,
    union_all,
)

from tahsil.db.functions import total
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.ledger import kinds
from tahsil.ledger.tables import entries, items, lines
from tahsil.reports.periods import Period

FIRST = bindparam("first", type_=Date)
LAST = bindparam("last", type_=Date)
# Grouping by the bare column tempts SQLite to read every item ever, in the customers' order.
ITS_CUSTOMER = (items.c.customer_id + literal_column("0")).label("customer_id")
CUSTOMER = bindparam("customer", type_=BigInteger)

LIRA_SUM = total(lines.c.lira).label("lira")
ENTRY_LINES = entries.join(lines, and_(mine(lines), lines.c.entry_id == entries.c.id))
ITEM_LINES = items.join(lines, and_(mine(lines), lines.c.item_id == items.c.id))
IN_PERIOD = and_(mine(entries), entries.c.booked_on.between(FIRST, LAST))
IS_REVERSAL = entries.c.kind.in_([kinds.REVERSAL, kinds.CANCELLATION, kinds.UNDO])
DOCUMENT = items.alias("document")

_item_sums = (
    select(lines.c.item_id, LIRA_SUM)
    .where(mine(lines), lines.c.item_id.is_not(None), lines.c.booked_on <= LAST)
    .group_by(lines.c.item_id)
    .having((func.sum(lines.c.lira) != 0) | (func.sum(lines.c.amount) != 0))
    .subquery()
)
# The items open on the day `last`, from one pass over the index of their lines.
LEFT_OPEN = _item_sums.join(items, and_(mine(items), items.c.id == _item_sums.c.item_id))
LEFT_LIRA = _item_sums.c.lira

_original = entries.alias("original")
_IS_ORIGINAL = and_(mine(_original), _original.c.id == entries.c.reverses_id)
_ORIGINAL_KIND = select(_original.c.kind).where(_IS_ORIGINAL).correlate(entries).scalar_subquery()
# A reversal counts, negatively, as the kind of event that it takes back.
CAUSE = case((IS_REVERSAL, _ORIGINAL_KIND), else_=entries.c.kind)


def days_of(period: Period) -> dict[str, Any]:
    return {"first": period.first, "last": period.last}


def unsettled(statement: Any, day: Any, by_customer: bool) -> list[Any]:
    """`statement` over the items that may be open after `day`, in parts that each suit an index."""
    statement = statement.where(mine(items))
    never, later = items.c.settled_on.is_(None), items.c.settled_on > day
    # The upper end tells SQLite's planner that these are few.
    later &= items.c.settled_on <= date.max
    if by_customer:
        return [statement.where(items.c.customer_id == CUSTOMER, never | later)]
    return [statement.where(never), statement.where(later)]


def lines_in(by_customer: bool, *columns: Any) -> Any:
    """A select over the lines booked in the period: everyone's, or one customer's by day."""
    found = select(*columns).select_from(ENTRY_LINES).where(IN_PERIOD)
    if not by_customer:
        return found
    own_items, own_lines = items.alias("their_items"), lines.alias("their_lines")
    their_entries = select(own_lines.c.entry_id).where(
        mine(own_items, own_lines),
        own_items.c.customer_id == CUSTOMER,
        own_lines.c.item_id == own_items.c.id,
    )
    found = found.where(entries.c.id.in_(their_entries), lines.c.customer_id == CUSTOMER)
    return found.add_columns(entries.c.booked_on.label("day")).group_by(entries.c.booked_on)


def by_cause(statement: Callable[[Any], Any]) -> Query:
    """`statement(CAUSE)`, with the few reversals apart, so that the rest is read from the index."""
    plain = statement(entries.c.kind).where(~IS_REVERSAL)
    return Query(union_all(plain, statement(_original.c.kind).where(IS_REVERSAL, _IS_ORIGINAL)))


def with_document(joined: Any, *conditions: Any) -> Any:
    """Joins `DOCUMENT`: the first item of the document that each entry is about."""
    own = items.alias("document_items")
    ids = select(own.c.id).where(mine(own), own.c.document_id == entries.c.document_id)
    first = ids.order_by(own.c.id).limit(1).correlate(entries).scalar_subquery()
    return joined.outerjoin(DOCUMENT, and_(mine(DOCUMENT), DOCUMENT.c.id == first, *conditions))
