"""The customers as the matcher knows them, kept in the process for as long as they stand."""

from collections import OrderedDict
from collections.abc import Collection
from dataclasses import dataclass
from threading import Lock

from sqlalchemy import select

from tahsil.banking.matching.clues import Directory
from tahsil.banking.matching.values import Party
from tahsil.banking.tables import bank_payers
from tahsil.companies import bank_accounts
from tahsil.companies import service as companies
from tahsil.customers import edition
from tahsil.customers.tables import customers
from tahsil.db.functions import among
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

NAME, IBAN = "name", "iban"
_COMPANIES_KEPT = 4

_customers = select(*customers.c[edition.COLUMNS]).where(mine(customers)).order_by(customers.c.id)
_CUSTOMERS, _CHOSEN = Query(_customers), Query(_customers.where(among(customers.c.id, "ids")))
_MERGED = Query(
    select(customers.c.id, customers.c.merged_into_id).where(
        mine(customers), customers.c.merged_into_id.is_not(None)
    )
)
_learned = bank_payers.c.customer_id, bank_payers.c.kind, bank_payers.c.value
_LEARNED = Query(select(*_learned).where(mine(bank_payers)).distinct().order_by(*_learned))


@dataclass(frozen=True, slots=True)
class _Roll:
    mark: object
    # For each merged customer, the one that it lives on in.
    survivors: dict[int, int]
    plain: Directory
    lessons: list[Row]
    taught: Directory


_kept: OrderedDict[int, _Roll] = OrderedDict()
_lock = Lock()


def current(tx: Tx) -> Directory:
    return _roll(tx).taught


def of_only(tx: Tx, customer_ids: Collection[int]) -> Directory:
    """To ask whether a line may mean any of these, without reading everyone else."""
    return Directory(Party(*row[:5]) for row in tx.all(_CHOSEN, ids=customer_ids))


def survivors(tx: Tx) -> dict[int, int]:
    return _roll(tx).survivors


def _roll(tx: Tx) -> _Roll:
    company = companies.current(tx)
    own = company.name, company.tax_id, [account.number for account in bank_accounts.every(tx)]
    # Read before the customers, so that a change in between makes the next call read again.
    mark, lessons = (edition.current(tx), tx.rep_id, own), tx.all(_LEARNED)
    roll = _kept.get(tx.company_id)
    if roll is None or roll.mark != mark:
        merged = _survivors(tx)
        parties = (Party(merged.get(row.id, row.id), *row[1:5]) for row in tx.stream(_CUSTOMERS))
        plain = Directory(parties, *own)
        roll = _Roll(mark, merged, plain, [], plain)
    if roll.lessons != lessons:
        payers = (_payer(roll.survivors.get(row[0], row[0]), row) for row in lessons)
        roll = _Roll(mark, roll.survivors, roll.plain, lessons, roll.plain.taught(payers))
    with _lock:
        _kept[tx.company_id] = roll
        _kept.move_to_end(tx.company_id)
        if len(_kept) > _COMPANIES_KEPT:
            _kept.popitem(last=False)
    return roll


def _payer(customer_id: int, lesson: Row) -> Party:
    if lesson.kind == NAME:
        return Party(customer_id, "", payer_names=(lesson.value,))
    return Party(customer_id, "", ibans=(lesson.value,))


def _survivors(tx: Tx) -> dict[int, int]:
    merged = {row.id: row.merged_into_id for row in tx.all(_MERGED)}
    for id in merged:
        while merged[id] in merged and merged[id] != id:
            merged[id] = merged[merged[id]]
    return merged
