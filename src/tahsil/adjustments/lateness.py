"""Reading from the journal how late each invoice was paid, to propose its vade farkı."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

import msgspec
from sqlalchemy import Date, Text, and_, bindparam, case, cast, or_, select, union_all

from tahsil.adjustments import kinds
from tahsil.adjustments.interest import Slice, slices
from tahsil.adjustments.late_rates import Schedule
from tahsil.adjustments.tables import late_charge_parts, late_charges, transfers
from tahsil.cheques.tables import cheques
from tahsil.core.calendar import moved_due_date
from tahsil.core.days import FIRST_DAY, ONE_DAY
from tahsil.customers import batches
from tahsil.customers.tables import customers
from tahsil.db.functions import among, row_by_row
from tahsil.db.paging import batched
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.service import ISSUED
from tahsil.invoices.tables import invoices
from tahsil.ledger import kinds as ledger_kinds
from tahsil.ledger.reversing import IS_REVERSED
from tahsil.ledger.tables import entries, items, lines

_MONEY = (ledger_kinds.PAYMENT, ledger_kinds.ADVANCE)
_ITEMS_AT_ONCE = 2000
_ARE_RECORDS = among(customers.c.id, "records")
# Days are read as text: the same few hundred recur, and each is then parsed once.
_day = cache(date.fromisoformat)
# Whom an item is charged to, the item, and its slices.
_OfItem = tuple[int, Row, list[Slice]]


class LateSlice(msgspec.Struct, frozen=True, gc=False):
    invoice_id: int
    number: str
    due_on: date
    slice: Slice


@dataclass(slots=True)
class Proposal:
    customer_id: int
    currency: str
    through: date
    slices: list[LateSlice] = field(default_factory=list)

    @property
    def interest(self) -> int:
        return sum(each.slice.interest for each in self.slices)


class Summary(NamedTuple):
    """A proposal without its slices."""

    customer_id: int
    customer_name: str
    currency: str
    invoices: int
    interest: int


def _late_items(*, of_some: bool) -> Query:
    since = bindparam("since", type_=Date)
    is_debt = and_(items.c.role == "receivable", items.c.due_on < bindparam("through"))
    is_open = items.c.settled_on.is_(None)
    was_paid_late = and_(items.c.settled_on >= since, items.c.settled_on > items.c.due_on)
    ids = select(items.c.id).where(mine(items))
    maturing = select(cheques.c.id).where(mine(cheques), cheques.c.maturity >= since)
    if of_some:
        is_theirs = among(items.c.customer_id, "records")
        unpaid = [ids.where(is_theirs, row_by_row(is_debt & (is_open | was_paid_late)))]
        is_debt = row_by_row(is_debt & is_theirs)
        # Another customer's cheque reaches their debts only through a virman of credit.
        givers = select(transfers.c.customer_id).where(mine(transfers), transfers.c.moves_credit)
        owners = givers.union(select(customers.c.id).where(mine(customers), _ARE_RECORDS))
        maturing = select(cheques.c.id).where(
            mine(cheques),
            cheques.c.customer_id.in_(owners),
            row_by_row(cheques.c.maturity >= since),
        )
    else:
        unpaid = [ids.where(is_debt, is_open), ids.where(is_debt, was_paid_late)]
    paying, source, credit = lines.alias("paying"), items.alias("paid_with"), items.alias("credit")
    # As lists, or SQLite would start from every line of the journal.
    credits = select(credit.c.id).where(
        mine(credit), credit.c.document_id.in_(maturing.correlate(None))
    )
    by_late_cheque = ids.where(
        is_debt,
        mine(cheques, source, paying),
        paying.c.source_id.in_(credits),
        paying.c.source_id == source.c.id,
        paying.c.item_id == items.c.id,
        source.c.document_id == cheques.c.id,
        cheques.c.maturity > items.c.due_on,
    )
    return Query(union_all(*unpaid, by_late_cheque))


def _history() -> Query:
    source = items.alias("source")
    may_count = entries.c.kind.in_([kinds.NETTING, ledger_kinds.REFUND])
    is_money = source.c.kind.in_(_MONEY)
    # The day from which a line changes what is late. A payment counts from its value day and a
    # cheque from its maturity. So does whatever takes them back, which leaves them as if never
    # made. Goods returned, and amounts written off or moved to another item, have no such day:
    # they were never late here.
    day = case(
        (and_(may_count, ~IS_REVERSED), entries.c.value_on),
        (and_(is_money, cheques.c.maturity > source.c.issued_on), cheques.c.maturity),
        (is_money, source.c.issued_on),
    )
    return Query(
        select(lines.c.item_id, cast(day, Text), lines.c.amount)
        .join_from(lines, entries, and_(mine(entries), entries.c.id == lines.c.entry_id))
        .outerjoin(source, and_(mine(source), source.c.id == lines.c.source_id))
        .outerjoin(cheques, and_(mine(cheques), cheques.c.id == source.c.document_id))
        .where(mine(lines), among(lines.c.item_id, "ids"))
    )


_LATE_OF_ALL, _LATE_OF_SOME = _late_items(of_some=False), _late_items(of_some=True)
_HISTORY = _history()
_ITEMS = Query(
    select(
        *items.c["id", "customer_id", "document_id", "number", "currency"],
        cast(items.c.due_on, Text).label("due"),
    ).where(mine(items), among(items.c.id, "ids"))
)
_DECIDED = Query(
    select(late_charge_parts.c.invoice_id, *late_charges.c["id", "customer_id", "through"])
    .join_from(
        late_charge_parts,
        late_charges,
        and_(mine(late_charges), late_charges.c.id == late_charge_parts.c.charge_id),
    )
    .outerjoin(invoices, and_(mine(invoices), invoices.c.id == late_charges.c.invoice_id))
    .where(mine(late_charge_parts), or_(invoices.c.id.is_(None), invoices.c.status == ISSUED))
    .where(among(late_charge_parts.c.invoice_id, "ids"))
)
_merged = select(customers.c.id, customers.c.merged_into_id).where(
    mine(customers), customers.c.merged_into_id.is_not(None)
)
_MERGED, _MERGED_INTO = (
    Query(_merged),
    Query(_merged.where(among(customers.c.merged_into_id, "ids"))),
)
_CHARGE_INVOICES = Query(
    select(late_charges.c.invoice_id).where(
        mine(late_charges), among(late_charges.c.invoice_id, "ids")
    )
)


def proposals(
    tx: Tx, through: date, since: date = FIRST_DAY, customer_ids: Collection[int] | None = None
) -> list[Proposal]:
    """One for each customer and currency, over the invoices that were unpaid on or after `since`.

    Days that were charged or waived before, and days before the first rate, are left out.
    """
    return _proposals(_late_slices(tx, Schedule(tx), through, since, customer_ids), through)


def proposals_to(
    tx: Tx, through: date, since: date, customer_batches: Iterable[list[Row]]
) -> Iterator[tuple[Row, list[Proposal]]]:
    """Those of the customers who have any, in their order, worked out as they are asked for."""
    schedule = Schedule(tx)
    for batch in customer_batches if schedule else ():
        late = _late_slices(tx, schedule, through, since, [customer.id for customer in batch])
        own = defaultdict(list)
        for each in _proposals(late, through):
            own[each.customer_id].append(each)
        yield from ((debtor, own[debtor.id]) for debtor in batch if debtor.id in own)


def summaries_to(
    tx: Tx, through: date, since: date, customer_batches: Iterable[list[Row]]
) -> Iterator[Summary]:
    """In the customers' order, worked out as they are asked for."""
    schedule = Schedule(tx)
    for batch in customer_batches if schedule else ():
        ids = [customer.id for customer in batch]
        yield from _summaries(_late_slices(tx, schedule, through, since, ids), batch)


def summaries_to_all(tx: Tx, through: date, since: date) -> Iterator[Summary]:
    """By name. One pass over the book is quicker than asking for every customer in turn."""
    if schedule := Schedule(tx):
        everyone = chain.from_iterable(batches.in_name_order(tx))
        yield from _summaries(_late_slices(tx, schedule, through, since, None), everyone)


def _summaries(late: Iterable[_OfItem], debtors: Iterable[Row]) -> Iterator[Summary]:
    # By customer and currency, the interest of each invoice.
    found: dict[int, dict[str, dict[int, int]]] = defaultdict(dict)
    for customer_id, item, pieces in late:
        own = found[customer_id].setdefault(item.currency, {})
        for piece in pieces:
            if interest := piece.interest:
                own[item.document_id] = own.get(item.document_id, 0) + interest
    for debtor in debtors:
        for currency, own in found.get(debtor.id, {}).items():
            if own:
                yield Summary(debtor.id, debtor.name, currency, len(own), sum(own.values()))


def _proposals(late: Iterable[_OfItem], through: date) -> list[Proposal]:
    found: dict[tuple[int, str], list[LateSlice]] = defaultdict(list)
    for customer_id, item, pieces in late:
        about = item.document_id, item.number, _day(item.due)
        found[customer_id, item.currency] += (LateSlice(*about, p) for p in pieces if p.interest)
    order = attrgetter("due_on", "number")
    return [Proposal(*key, through, sorted(own, key=order)) for key, own in found.items() if own]


def _late_slices(
    tx: Tx, schedule: Schedule, through: date, since: date, customer_ids: Collection[int] | None
) -> Iterator[_OfItem]:
    if not schedule:
        return
    # The items of a merged record stay where they were, and count for the record that was kept.
    if customer_ids is None:
        kept: dict[int, int] = dict(tx.all(_MERGED))
        late = tx.stream(_LATE_OF_ALL, through=through, since=since)
    else:
        kept = dict(tx.all(_MERGED_INTO, ids=customer_ids))
        records = [*customer_ids, *kept]
        late = tx.stream(_LATE_OF_SOME, through=through, since=since, records=records)
    last_day_to_pay = cache(moved_due_date)
    for item, changes, decisions in _chargeable(tx, sorted({id for (id,) in late})):
        customer_id = kept.get(item.customer_id, item.customer_id)
        if rates := schedule.of(customer_id, item.currency):
            start = max(last_day_to_pay(_day(item.due)), rates[0].since - ONE_DAY)
            if decisions:
                start = max(start, _decided_through(item.id, customer_id, decisions))
            yield customer_id, item, slices(changes, start, through, rates)


def _chargeable(
    tx: Tx, item_ids: list[int]
) -> Iterator[tuple[Row, list[tuple[date, int]], list[Row] | None]]:
    """Each item, its changes and what was decided on its invoice. Interest bears no interest."""
    for some in batched(item_ids, _ITEMS_AT_ONCE):
        found = sorted(tx.all(_ITEMS, ids=some))
        changes, decided = defaultdict(list), defaultdict(list)
        for id, day, amount in tx.all(_HISTORY, ids=some):
            changes[id].append((_day(day) if day else FIRST_DAY, amount))
        ids = [item.document_id for item in found]
        for decision in tx.all(_DECIDED, ids=ids):
            decided[decision.invoice_id].append(decision)
        exempt = {row.invoice_id for row in tx.all(_CHARGE_INVOICES, ids=ids)}
        for id, item in zip(ids, found, strict=True):
            if id not in exempt:
                yield item, changes[item.id], decided.get(id)


def _decided_through(item_id: int, customer_id: int, decisions: list[Row]) -> date:
    """Another customer's decision covers only a part that was taken over from them afterwards."""
    covering = (d for d in decisions if d.customer_id == customer_id or d.id < item_id)
    return max((decision.through for decision in covering), default=FIRST_DAY)
