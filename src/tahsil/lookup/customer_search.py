"""Finding customers with every typed word somewhere in their name, code or tax number."""

import re
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from tahsil.core.text import fold
from tahsil.customers.tables import customers
from tahsil.db.functions import row_by_row
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

FEW_CUSTOMERS = 1000
_WORDS_MAX, _LETTERS_MAX = 6, 400
# Apart, the pieces of 12.345,60 would be found in many a tax number.
_AMOUNT = re.compile(r"[0-9][0-9.]*,[0-9.]+")


class Named(NamedTuple):
    """Merged records are among them."""

    ids: list[int] | None  # None if they are more than `FEW_CUSTOMERS`
    patterns: dict[str, str]  # the parameters of `has_words`


def find(tx: Tx, text: str) -> Named:
    # A folded word has only letters and digits, so it holds no wildcard.
    folded = fold(text)[:_LETTERS_MAX]
    words = [folded] if _AMOUNT.fullmatch(text.strip()) else folded.split()[:_WORDS_MAX]
    patterns = {f"word{n}": f"%{word}%" for n, word in enumerate(words)}
    if not words:
        return Named([], patterns)
    query = _matching(len(words), tx.rep_id is not None)
    rows = tx.remember(
        (find, *words), lambda: tx.all(query, **patterns, rep_id=tx.rep_id, most=FEW_CUSTOMERS + 1)
    )
    return Named([row.id for row in rows] if len(rows) <= FEW_CUSTOMERS else None, patterns)


def has_words(count: int, table: Any = customers) -> list[Any]:
    return [table.c.search_text.like(bindparam(f"word{n}")) for n in range(count)]


@cache
def _matching(word_count: int, for_rep: bool) -> Query:
    """In the order of the index that holds the text, so that no row is read."""
    found = select(customers.c.id).where(mine(customers), *has_words(word_count))
    if for_rep:
        found = found.where(row_by_row(customers.c.rep_id == bindparam("rep_id")))
    return Query(found.order_by(customers.c.sort_key).limit(bindparam("most")))
