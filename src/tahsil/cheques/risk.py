"""What the company stands to lose on a customer: open items less credit, plus uncleared cheques.

Foreign amounts count at the lira value at which they were booked.
"""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from sqlalchemy import Select, case, select

from tahsil.cheques.portfolio import in_states
from tahsil.cheques.states import UNCLEARED
from tahsil.cheques.tables import cheques
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.customers import batches
from tahsil.customers import service as customer_service
from tahsil.customers.tables import customers
from tahsil.db.functions import among, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.ledger.tables import items, lines

_SUMMED = ("balance", "own_cheques", "third_party_cheques", "total")


class Risk(NamedTuple):
    limit: int | None
    open: int = 0
    credit: int = 0
    own_cheques: int = 0
    third_party_cheques: int = 0

    @property
    def total(self) -> int:
        return self.open - self.credit + self.own_cheques + self.third_party_cheques

    @property
    def room(self) -> int | None:
        """Negative where the customer is over the limit."""
        return None if self.limit is None else self.limit - self.total

    @property
    def is_over(self) -> bool:
        return (self.room or 0) < 0


_open = (mine(items, lines), lines.c.item_id == items.c.id, items.c.settled_on.is_(None))
_is_credit = items.c.role == "credit"


def _owed(*sums: Any) -> Select[Any]:
    return select(items.c.customer_id, *sums).where(*_open).group_by(items.c.customer_id)


_held = (
    select(
        cheques.c.customer_id,
        total(case((cheques.c.is_own, cheques.c.lira))),
        total(case((~cheques.c.is_own, cheques.c.lira))),
    )
    .where(mine(cheques), in_states(*UNCLEARED))
    .group_by(cheques.c.customer_id)
)
_OWED_BY = Query(
    _owed(total(case((~_is_credit, lines.c.lira))), total(case((_is_credit, -lines.c.lira)))).where(
        among(items.c.customer_id, "ids")
    )
)
_HELD_OF = Query(_held.where(among(cheques.c.customer_id, "ids")))
_BALANCES, _HELD = Query(_owed(total(lines.c.lira))), Query(_held)
_LIMITS = Query(
    select(customers.c.id, customers.c.credit_limit).where(
        mine(customers), customers.c.merged_into_id.is_(None), customers.c.credit_limit.is_not(None)
    )
)


def _of_each(tx: Tx, some: list[Row]) -> Iterator[tuple[Row, Risk]]:
    ids = [customer.id for customer in some]
    owed, held = ({row[0]: row[1:] for row in tx.all(q, ids=ids)} for q in (_OWED_BY, _HELD_OF))
    for customer in some:
        parts = *owed.get(customer.id, (0, 0)), *held.get(customer.id, (0, 0))
        yield customer, Risk(customer.credit_limit, *parts)


def of(tx: Tx, customer_id: int) -> Risk:
    return next(_of_each(tx, [customer_service.get(tx, customer_id)]))[1]


def of_everyone(tx: Tx) -> list[tuple[Row, Risk]]:
    return list(by_name(tx))


def by_name(tx: Tx, after_id: int = 0) -> Iterator[tuple[Row, Risk]]:
    """Each customer who has a risk or a limit, worked out as needed."""
    for batch in batches.in_name_order(tx, after_id):
        yield from (each for each in _of_each(tx, batch) if each[1] != Risk(None))


class Line(NamedTuple):
    customer_id: int
    customer_name: str
    balance: int
    own_cheques: int
    third_party_cheques: int
    total: int
    limit: int | None
    room: int | None


class Overview:
    """Everyone's risk, as one column of figures for each of `Line`'s, so that it sums quickly."""

    def __init__(self, tx: Tx) -> None:
        balance, limit, held = dict(tx.all(_BALANCES)), dict(tx.all(_LIMITS)), tx.all(_HELD)
        risk = dict.fromkeys(limit, 0) | balance
        for id, own, others in held:
            risk[id] = risk.get(id, 0) + own + others
        room = {id: most - risk[id] for id, most in limit.items()}
        self._tx, self.everyone = tx, risk.keys()
        self.over = {id: -left for id, left in room.items() if left < 0}  # by how much
        self._columns: dict[str, Mapping[int, int]] = {
            "balance": balance,
            "own_cheques": {row[0]: row[1] for row in held},
            "third_party_cheques": {row[0]: row[2] for row in held},
            "total": risk,
            "limit": limit,
            "room": room,
        }

    def without_limit(self) -> set[int]:
        return self.everyone - self._columns["limit"].keys()

    def totals(self, ids: Collection[int]) -> dict[str, int]:
        if len(ids) == len(self.everyone):
            return {name: sum(self._columns[name].values()) for name in _SUMMED}
        return {name: sum(self._columns[name].get(id, 0) for id in ids) for name in _SUMMED}

    def sorted_by(self, name: str, ids: Iterable[int], descending: bool) -> list[int]:
        """Those without a limit count as lower than any with one."""
        column, lacking = self._columns[name], 0 if name in _SUMMED else -math.inf
        return sorted(ids, key=lambda id: column.get(id, lacking), reverse=descending)

    def lines(self, ids: list[int]) -> Iterator[Line]:
        limit, room = self._columns["limit"], self._columns["room"]
        for batch in batches.in_order_of(self._tx, ids):
            for id, name in ((customer.id, customer.name) for customer in batch):
                balance, own, others, risk = (self._columns[each].get(id, 0) for each in _SUMMED)
                yield Line(id, name, balance, own, others, risk, limit.get(id), room.get(id))


def warning(tx: Tx, customer_id: int, more_lira: int = 0) -> str | None:
    """What to say if a new invoice of `more_lira` takes the customer over. It never refuses."""
    risk = of(tx, customer_id)
    if risk.limit is None or risk.total + more_lira <= risk.limit:
        return None
    return _(
        "The risk comes to {risk}, which is {excess} over the limit of {limit}.",
        risk=format_money(risk.total + more_lira),
        excess=format_money(risk.total + more_lira - risk.limit),
        limit=format_money(risk.limit),
    )
