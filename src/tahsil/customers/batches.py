"""Many customers at once, for work that would otherwise ask for each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import bindparam, select, tuple_

from tahsil.customers.tables import contacts, customers
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

# Small at first, since a page may need no more.
_FIRST_BATCH, _BATCH_MAX = 32, 1024
# For a statement that joins the customer.
NAMES = customers.c.code.label("customer_code"), customers.c.name.label("customer_name")

_place = customers.c.sort_key, customers.c.id
_names = select(*customers.c["id", "code", "name", "sort_key", "credit_limit"]).where(
    mine(customers)
)
_NEXT = Query(
    _names.where(
        customers.c.merged_into_id.is_(None),
        tuple_(*_place) > tuple_(*(bindparam(key.name, type_=key.type) for key in _place)),
    )
    .order_by(*_place)
    .limit(bindparam("most"))
)
_NEXT_STORED = Query(
    _names.where(customers.c.merged_into_id.is_(None), customers.c.id > bindparam("id"))
    .order_by(customers.c.id)
    .limit(_BATCH_MAX)
)
_BY_ID = Query(_names.where(among(customers.c.id, "ids")))
_BEYOND = Query(select(customers.c.id).where(mine(customers)).limit(1).offset(bindparam("skip")))
_CONTACTS = Query(
    select(contacts)
    .where(mine(contacts), among(contacts.c.customer_id, "ids"))
    .order_by(contacts.c.customer_id, contacts.c.id)
)


def _size_after(read: int) -> int:
    return min(max(read // 4, _FIRST_BATCH), _BATCH_MAX)


def in_name_order(tx: Tx, after_id: int = 0) -> Iterator[list[Row]]:
    """Every customer but the merged, with `id`, `code`, `name` and `credit_limit`, as needed."""
    key, read = tx.get(customers, after_id).sort_key if after_id else "", 0
    while batch := tx.all(_NEXT, sort_key=key, id=after_id, most=_size_after(read)):
        yield batch
        key, after_id, read = batch[-1].sort_key, batch[-1].id, read + len(batch)


def as_stored(tx: Tx) -> Iterator[list[Row]]:
    """The same customers by id. Their other rows lie in that order, so all are read sooner."""
    last_id = 0
    while batch := tx.all(_NEXT_STORED, id=last_id):
        yield batch
        last_id = batch[-1].id


def in_order_of(tx: Tx, ids: Sequence[int]) -> Iterator[list[Row]]:
    read = 0
    while some := ids[read : read + _size_after(read)]:
        found = by_id(tx, some)
        yield [found[id] for id in some]
        read += len(some)


def by_id(tx: Tx, ids: Iterable[int]) -> dict[int, Row]:
    return {row.id: row for row in tx.all(_BY_ID, ids=ids)}


def contacts_of(tx: Tx, ids: Iterable[int]) -> dict[int, list[Row]]:
    people = defaultdict(list)
    for contact in tx.all(_CONTACTS, ids=ids):
        people[contact.customer_id].append(contact)
    return people


def are_more_than(tx: Tx, count: int) -> bool:
    return tx.first(_BEYOND, skip=count) is not None
