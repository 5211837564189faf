"""Narrowing a list of documents by sales rep, customer, days and the text in its search box."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import cache
from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Date,
    and_,
    bindparam,
    or_,
    select,
    union_all,
)

from tahsil.core.days import FIRST_DAY, LAST_DAY
from tahsil.core.errors import Refusal
from tahsil.core.spelling import parse_amount
from tahsil.core.text import compact
from tahsil.customers.tables import customers
from tahsil.db.columns import Words
from tahsil.db.functions import among
from tahsil.db.query import Query
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.tables import invoices
from tahsil.lookup import customer_search, number_search, paging
from tahsil.lookup.paging import CUSTOMER_ORDER, Documents, Narrowing, Selection

# In a book of more invoices, a search looks inside numbers and references only when asked to.
SMALL_BOOK = 20_000
LOW, HIGH = bindparam("low", type_=BigInteger), bindparam("high", type_=BigInteger)
KEY, TYPED = bindparam("key", type_=Words), bindparam("typed", type_=Words)
_TEXT_LENGTH_MAX = 200
_owners = customers.alias("owners")


@dataclass(frozen=True)
class Filter:
    tab: str = "all"
    text: str = ""
    customer_id: int | None = None
    start: date | None = None
    end: date | None = None
    after_id: int | None = None
    anywhere: bool = False


@dataclass(frozen=True, eq=False)
class Searchable(Documents):
    """Its order by `day` has that column's name."""

    day: Column[date]
    amounts: tuple[Any, ...]  # conditions on `LOW` and `HIGH`, each with an index
    numbers: tuple[Column[str], ...] = ()  # each with an index
    inside: tuple[Any, ...] = ()  # conditions on `KEY` or `TYPED`, which read every row
    number_key: Callable[[str], str] = compact  # how `numbers` spell what is typed

    def indexed(self, test: Any, *in_order: str) -> Narrowing:
        return Narrowing(test, self.ids_where(test), in_order)

    def rare(self, test: Any) -> Narrowing:
        """Of rows that have a partial index by day. Only a range of days makes SQLite take it."""
        any_day = self.day.between(FIRST_DAY, LAST_DAY)
        return Narrowing(test, self.ids_where(test & any_day), (self.day.name,))

    def ids_where(self, test: Any) -> Any:
        return select(self.table.c.id).where(mine(self.table), test).correlate(None)


def skips_insides(tx: Tx, chosen: Filter) -> bool:
    """Whether the search passes over text that is only in the middle of a number or reference."""
    return (
        _has_digit(chosen.text)
        and not chosen.anywhere
        and tx.remember(skips_insides, lambda: paging.has_more_rows(tx, invoices, SMALL_BOOK))
    )


def selection(
    tx: Tx, documents: Searchable, chosen: Filter, *own: Narrowing, **parameters: Any
) -> Selection:
    """`own` are the list's own narrowings, such as its tab, and `parameters` theirs."""
    common, narrowings = _common(documents), []
    parameters |= {
        "rep_id": tx.rep_id,
        "customer_id": chosen.customer_id,
        "first": chosen.start or FIRST_DAY,
        "last": chosen.end or LAST_DAY,
        "after_id": chosen.after_id,
        "today": tx.today,
    }
    if chosen.text.strip():
        narrowing, facts = _search(tx, documents, chosen)
        narrowings.append(narrowing)
        parameters |= facts
    is_given = {
        "customer": chosen.customer_id is not None,
        "rep": tx.rep_id is not None,
        "days": chosen.start or chosen.end,
        "after": chosen.after_id,
    }
    narrowings += [common[name] for name, given in is_given.items() if given]
    is_of_one = common["customer"] in narrowings or common["named"] in narrowings
    own_order = documents.day.name if is_of_one else None
    return Selection(tx, documents, (*narrowings, *own), parameters, own_order)


@cache
def _common(documents: Searchable) -> Mapping[str, Narrowing]:
    row, day = documents.table.c, documents.day
    in_days = day.between(bindparam("first", type_=Date), bindparam("last", type_=Date))
    is_theirs, among_theirs = _of_owners(documents, _owners.c.rep_id == bindparam("rep_id"))
    return {
        "customer": documents.indexed(row.customer_id == bindparam("customer_id"), day.name),
        "named": documents.indexed(row.customer_id == bindparam("named_id"), day.name),
        "rep": Narrowing(
            is_theirs,
            documents.ids_where(among_theirs),
            of_customer=customers.c.rep_id == bindparam("rep_id"),
        ),
        "days": documents.indexed(in_days, day.name, CUSTOMER_ORDER),
        "after": Narrowing(row.id > bindparam("after_id"), in_order=("id",)),
    }


def _of_owners(documents: Searchable, *conditions: Any) -> tuple[Any, Any]:
    """That its customer meets the conditions: as a test of one row, and as a set."""
    owners = select(_owners.c.id).where(mine(_owners), *conditions)
    owner_id = documents.table.c.customer_id
    return owners.where(_owners.c.id == owner_id).exists(), owner_id.in_(owners)


def _search(tx: Tx, documents: Searchable, chosen: Filter) -> tuple[Narrowing, dict[str, Any]]:
    text, is_quick = chosen.text.strip()[:_TEXT_LENGTH_MAX], skips_insides(tx, chosen)
    low, high = _amounts_in(text)
    facts: dict[str, Any] = {"key": compact(text), "typed": text, "low": low, "high": high}
    company, ids = paging.whole_company(tx), []
    if _has_digit(text):
        for column in documents.numbers if is_quick else ():
            facts |= number_search.parameters(company, column, documents.number_key(text))
        query = _first_matches(documents, is_quick)
        ids = [row[0] for row in company.all(query, **facts, most=paging.FEW_ROWS + 1)]
    named = customer_search.find(tx, text)
    if not ids and named.ids and len(named.ids) == 1:
        return _common(documents)["named"], {"named_id": named.ids[0]}
    facts |= {"ids": ids, "customer_ids": named.ids, **named.patterns}
    word_count = len(named.patterns) if named.ids is None else 0
    return _found(documents, is_quick, len(ids) <= paging.FEW_ROWS, word_count), facts


def _matches(documents: Searchable, is_quick: bool) -> tuple[Any, ...]:
    by_number = (each for column in documents.numbers for each in number_search.conditions(column))
    return *documents.amounts, *(by_number if is_quick else documents.inside)


@cache
def _first_matches(documents: Searchable, is_quick: bool) -> Query:
    matches = map(documents.ids_where, _matches(documents, is_quick))
    return Query(union_all(*matches).limit(bindparam("most")))


@cache
def _found(documents: Searchable, is_quick: bool, are_listed: bool, word_count: int) -> Narrowing:
    """The documents that match, and those of the customers that do, where few are listed by id."""
    row = documents.table.c
    own = (among(row.id, "ids"),) if are_listed else _matches(documents, is_quick)
    is_named: Any = among(customers.c.id, "customer_ids")
    is_theirs = among_theirs = among(row.customer_id, "customer_ids")
    if word_count:
        is_named = and_(*customer_search.has_words(word_count))
        owned = customer_search.has_words(word_count, _owners)
        is_theirs, among_theirs = _of_owners(documents, *owned)
    test, ids = or_(*own, is_theirs), union_all(*map(documents.ids_where, (*own, among_theirs)))
    if not are_listed:
        return Narrowing(test, by_set=row.id.in_(ids))
    has_a_match = customers.c.id.in_(documents.ids_where(*own).with_only_columns(row.customer_id))
    if word_count:  # they are known to be many
        return Narrowing(test, by_set=row.id.in_(ids), of_customer=or_(is_named, has_a_match))
    return Narrowing(test, ids, of_customer=or_(is_named, has_a_match))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text[:_TEXT_LENGTH_MAX]))


def _amounts_in(text: str) -> tuple[int, int]:
    """Whole lira find any kuruş: 1.250 finds 1.250,40."""
    try:
        amount = abs(parse_amount(text))
    except Refusal:
        return 0, -1
    return amount, amount if amount % 100 else amount + 99
