"""Finding a document by its index from the beginning of its number, or from the serial at its end.

People know ABC2026000001234 as 1234. A firm has few series, so each is tried with that ending.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from sqlalchemy import Column, bindparam, select

from tahsil.db.columns import Words
from tahsil.db.functions import among
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

_SERIES_MAX = 100
_LAST_LETTER = "\U0010ffff"
# A long number begins with its series and year; a short one, with any letters.
_SERIES = re.compile(r".{7}(?=[0-9]{6,}$)|[^0-9]*")


def conditions(column: Column[str]) -> tuple[Any, Any]:
    """Either one finds a number, with `parameters`."""
    first, last = (bindparam(f"{column.name}_{end}", type_=Words) for end in ("first", "last"))
    return (column >= first) & (column <= last), among(column, f"{column.name}_guesses")


def parameters(tx: Tx, column: Column[str], key: str) -> dict[str, Any]:
    guesses = []
    if key.isdecimal():
        for number in islice(samples(tx, column, _end_of_series), _SERIES_MAX):
            series = _series_of(number)
            digits = key.zfill(len(number) - len(series))
            guesses += [series + key, number[: -len(digits)] + digits]
    found = {"first": key, "last": key + _LAST_LETTER, "guesses": guesses}
    return {f"{column.name}_{name}": value for name, value in found.items()}


def samples(tx: Tx, column: Column[str], end_of_group: Callable[[str], str]) -> Iterator[str]:
    """The first value of each group in an indexed column, at one look-up a group."""
    after = ""
    while (value := tx.scalar(_next(column), after=after)) is not None:
        yield value
        after = max(value, end_of_group(value))


def _series_of(number: str) -> str:
    return _SERIES.findall(number)[0]  # type: ignore[no-any-return]


def _end_of_series(number: str) -> str:
    return _series_of(number) + ":"  # which follows the digits


@cache
def _next(column: Column[str]) -> Query:
    later = select(column).where(mine(column.table), column > bindparam("after", type_=Words))
    return Query(later.order_by(column).limit(1))
