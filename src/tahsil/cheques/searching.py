"""Filtered, ordered pages of cheques and of bordros."""

from dataclasses import asdict, dataclass
from datetime import date
from functools import cache
from typing import Any

from sqlalchemy import Text, and_, bindparam, func, or_, select

from tahsil.cheques.portfolio import (
    STATE_AS_OF,
    UNCLEARED_AS_OF,
    in_states,
    of_its_customer,
    select_cheques,
)
from tahsil.cheques.states import HELD, UNCLEARED
from tahsil.cheques.tables import bordros, cheque_events, cheques
from tahsil.core.text import fold
from tahsil.customers.tables import customers
from tahsil.db.functions import contains, spelled, total
from tahsil.db.paging import Pages
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

ANY_STATE, HELD_STATES = "all", "held"
_IS_UNCLEARED = cheques.c.state.in_(spelled(*UNCLEARED))
_ORDERS = {
    "customer_name": of_its_customer(customers.c.sort_key),
    "amount": cheques.c.lira,
    **{name: cheques.c[name] for name in ("serial", "maturity", "received_on", "state")},
}


@dataclass(frozen=True, slots=True)
class Filter:
    state: str | None = None  # one state, `HELD_STATES` or `ANY_STATE`; None for the uncleared
    kind: str | None = None
    customer_id: int | None = None
    first: date | None = None  # of the maturities
    last: date | None = None
    as_of: date | None = None  # the states of that day, in place of today's
    words: str | None = None

    def values(self) -> dict[str, Any]:
        found = asdict(self) | {"words": fold(self.words or "") or None}
        return {name: value for name, value in found.items() if value is not None}

    def shape(self) -> tuple[str, ...]:
        group = self.state if self.state in (ANY_STATE, HELD_STATES) else None
        return tuple(group if group and name == "state" else name for name in self.values())


def _state(shape: tuple[str, ...]) -> Any:
    return STATE_AS_OF if "as_of" in shape else cheques.c.state


def _conditions(shape: tuple[str, ...]) -> list[Any]:
    state, words = _state(shape), bindparam("words", type_=Text)
    texts = cheques.c.search_text, of_its_customer(customers.c.search_text)
    conditions = {
        "state": state == bindparam("state"),
        HELD_STATES: in_states(*HELD, column=state),
        "kind": cheques.c.kind == bindparam("kind"),
        "customer_id": cheques.c.customer_id == bindparam("customer_id"),
        "first": cheques.c.maturity >= bindparam("first"),
        "last": cheques.c.maturity <= bindparam("last"),
        "as_of": state.is_not(None),
        "words": or_(*(contains(text, words) for text in texts)),
    }
    chosen = [conditions[name] for name in shape if name != ANY_STATE]
    if not {"state", HELD_STATES, ANY_STATE} & set(shape):
        chosen.append(UNCLEARED_AS_OF if "as_of" in shape else _IS_UNCLEARED)
    return chosen


@cache
def _pages(shape: tuple[str, ...]) -> Pages:
    rows = select_cheques(_state(shape).label("shown_state")).where(*_conditions(shape))
    return Pages(rows, cheques.c.id, **_ORDERS)


@cache
def _totals(shape: tuple[str, ...]) -> Query:
    sums = select(cheques.c.currency, total(cheques.c.amount)).group_by(cheques.c.currency)
    return Query(sums.where(mine(cheques), *_conditions(shape)))


def pages(wanted: Filter) -> Pages:
    """Their parameters are `wanted.values()`."""
    return _pages(wanted.shape())


def totals(tx: Tx, wanted: Filter) -> dict[str, int]:
    """In each currency."""
    return dict(tx.all(_totals(wanted.shape()), **wanted.values()))


def _of_bordro(value: Any) -> Any:
    listed = select(value).where(
        mine(cheque_events, cheques),
        cheque_events.c.bordro_id == bordros.c.id,
        cheques.c.id == cheque_events.c.cheque_id,
        ~cheque_events.c.is_undone,
    )
    return listed.correlate(bordros).scalar_subquery()


BORDROS = Pages(
    select(
        bordros,
        customers.c.name.label("customer_name"),
        _of_bordro(func.count()).label("size"),
        _of_bordro(total(cheques.c.lira)).label("lira"),
    )
    .outerjoin(customers, and_(mine(customers), customers.c.id == bordros.c.customer_id))
    .where(mine(bordros)),
    bordros.c.id,
)
