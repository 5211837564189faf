"""Putting customers' names to figures that were summed by their ids."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from sqlalchemy import select

from tahsil.customers.tables import customers
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

T = TypeVar("T")
FEW = 2000

_in_order = (
    select(*customers.c["id", "code", "name"])
    .where(mine(customers))
    .order_by(customers.c.sort_key, customers.c.id)
)
_EVERYONE, _SOME = Query(_in_order), Query(_in_order.where(among(customers.c.id, "ids")))


def by_name(tx: Tx, figures: Mapping[int, T], *, lazily: bool = False) -> Iterator[tuple[Row, T]]:
    """Each customer's id, code and name with their figure, in Turkish alphabetical order.

    `lazily` gives the first of many at once, and the last later.
    """
    walks_index = lazily and len(figures) > FEW
    found = tx.stream(_EVERYONE) if walks_index else tx.all(_SOME, ids=figures)
    return ((who, figures[who.id]) for who in found if who.id in figures)
