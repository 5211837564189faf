"""Learning who pays for whom. Only a person's decision teaches, and its undo takes that back."""

from sqlalchemy import bindparam, delete, func, or_, select

from tahsil.banking import directory, evidence
from tahsil.banking.matching.clues import Directory, read_payer
from tahsil.banking.matching.kinds import is_from_the_bank
from tahsil.banking.matching.senders import sender_of
from tahsil.banking.refreshing import IS_FRESH, flagging, lock_queue
from tahsil.banking.tables import bank_lines, bank_payers
from tahsil.companies import audit
from tahsil.core.i18n import N_
from tahsil.customers.tables import customers
from tahsil.db.functions import among, contains
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx

_payer = bank_payers.c
_FLAG_SENDER = flagging(
    IS_FRESH,
    or_(
        contains(bank_lines.c.search_text, bindparam("words", type_=_payer.value.type)),
        bank_lines.c.payer_iban == bindparam("iban"),
    ),
)
_UNLEARN = Query(
    delete(bank_payers)
    .where(mine(bank_payers), among(_payer.line_id, "ids"))
    .returning(_payer.value)
)
_EVERY = Query(
    select(
        func.min(_payer.id).label("id"),
        _payer.kind,
        _payer.value,
        _payer.customer_id,
        customers.c.name.label("customer_name"),
        func.count().label("matches"),
    )
    .where(mine(bank_payers, customers), customers.c.id == _payer.customer_id)
    .group_by(_payer.kind, _payer.value, _payer.customer_id, customers.c.name)
    .order_by(_payer.value)
)


def learn(tx: Tx, line: Row, customer_id: int, known: Directory) -> None:
    payer = read_payer(evidence.as_line(line), known)
    if is_from_the_bank(payer):
        return
    # A customer who pays for another once, as sister companies do, remains who they are.
    by_own_name = {
        id for id in payer.by_name if payer.identities[id].reasons[0].code != "learned_name"
    }
    lessons = {
        directory.IBAN: line.payer_iban if by_own_name <= {customer_id} else "",
        directory.NAME: "" if by_own_name else sender_of(payer.line),
    }
    for kind, value in lessons.items():
        if value:
            tx.insert(bank_payers, line_id=line.id, customer_id=customer_id, kind=kind, value=value)
            if customer_id not in (
                payer.by_identifier if kind == directory.IBAN else payer.by_name
            ):
                _flag_sender(tx, value)


def unlearn(tx: Tx, *line_ids: int) -> None:
    for value in {lesson.value for lesson in tx.all(_UNLEARN, ids=line_ids)}:
        _flag_sender(tx, value)


def every(tx: Tx) -> list[Row]:
    return tx.all(_EVERY)


def forget(tx: Tx, id: int) -> None:
    lock_queue(tx)
    lesson = tx.get(bank_payers, id)
    tx.delete(bank_payers, customer_id=lesson.customer_id, kind=lesson.kind, value=lesson.value)
    _flag_sender(tx, lesson.value)
    audit.record(tx, N_("Learned sender forgotten"), lesson.customer_id, payer=lesson.value)


def _flag_sender(tx: Tx, value: str) -> None:
    tx.run(_FLAG_SENDER, words=" ".join(value.split()[:2]), iban=value)
