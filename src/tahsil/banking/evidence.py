"""Loading what the matcher needs: the invoices that some lines may concern."""

from collections import defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, and_, bindparam, select, union

from tahsil.banking import directory
from tahsil.banking.matching.clues import Clues, Payer
from tahsil.banking.matching.debts import Debts
from tahsil.banking.matching.kinds import kind_of
from tahsil.banking.matching.numbers import Cue, mentions_in, parts_of
from tahsil.banking.matching.values import Debt, Line
from tahsil.core.text import compact
from tahsil.db.functions import among, count_up_to, in_set, row_by_row, total
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.invoices.document import CREDIT_KINDS
from tahsil.invoices.service import ISSUED
from tahsil.invoices.tables import invoices
from tahsil.ledger import balances
from tahsil.ledger.accounts import Role
from tahsil.ledger.tables import items

# Up to this many open items, all are searched for a line that names nobody. Past it the indexes
# are asked: for an invoice's whole amount, and for e-Fatura numbers in the series of a sample.
SEARCHED_MAX = 10_000
_SAMPLED = 2000
_SERIAL_DIGITS_MAX = 16

_open = (
    select(
        items.c.document_id,
        items.c.customer_id,
        items.c.number,
        items.c.issued_on,
        items.c.due_on,
        balances.OPEN_AMOUNT.label("amount"),
        items.c.currency,
        invoices.c.legal_number,
        items.c.role,
    )
    .select_from(
        items.outerjoin(invoices, and_(mine(invoices), invoices.c.id == items.c.document_id))
    )
    .where(mine(items), items.c.settled_on.is_(None))
)
_OPEN_NUMBERS = Query(
    _open.with_only_columns(items.c.customer_id, items.c.number, invoices.c.legal_number).limit(
        bindparam("most")
    )
)
_OPEN_OF = Query(_open.where(among(items.c.customer_id, "ids")))
# After a virman, not only the customer whom the invoice names.
_HOLDERS = Query(select(items.c.customer_id).where(mine(items), among(items.c.document_id, "ids")))
_owed = total(balances.OPEN_AMOUNT)
_is_open = mine(items), items.c.settled_on.is_(None)
_OPEN_COUNT = Query(count_up_to(select(items.c.id).where(*_is_open), SEARCHED_MAX + 1))
_OWING = Query(
    select(items.c.customer_id)
    .where(*_is_open)
    .group_by(items.c.customer_id, items.c.document_id)
    .having(in_set(_owed, "amounts"))
)


def _owing_invoices(chosen: ColumnElement[bool]) -> Select[Any]:
    ids = select(invoices.c.id).where(mine(invoices), chosen)
    is_open = row_by_row(items.c.settled_on.is_(None))
    return select(items.c.customer_id).where(mine(items), items.c.document_id.in_(ids), is_open)


_OWING_WHOLE = Query(_owing_invoices(among(invoices.c.payable, "amounts")))
_OWING_NUMBERED = Query(
    union(
        _owing_invoices(among(invoices.c.number_key, "keys")),
        _owing_invoices(among(invoices.c.legal_number_key, "keys")),
    )
)
_numbered = select(
    *(invoices.c[n] for n in ("id", "customer_id", "number", "issued_on", "due_on", "currency")),
    *(invoices.c[n] for n in ("legal_number", "number_key", "legal_number_key")),
).where(mine(invoices), invoices.c.status == ISSUED, invoices.c.kind.not_in(list(CREDIT_KINDS)))
_NUMBERED = Query(
    union(
        _numbered.where(among(invoices.c.number_key, "keys")),
        _numbered.where(among(invoices.c.legal_number_key, "keys")),
    )
)


def as_line(row: Row) -> Line:
    return Line(
        row.booked_on,
        row.amount,
        row.description,
        row.currency,
        row.label,
        row.payer_name,
        row.payer_iban,
        row.payer_tax_id,
        may_apply=not row.is_held,
        may_set_aside=not row.is_held,
    )


def debts_for(tx: Tx, payers: Sequence[Payer]) -> Debts:
    """The open invoices of every customer whom these lines may concern, and any that they quote."""
    keys = {span.key for payer in payers for span in payer.spans}
    quoted = tx.all(_NUMBERED, keys=keys) if keys else []
    merged = directory.survivors(tx)
    ids = {id for payer in payers for id in payer.identities}
    ids |= {merged.get(row.customer_id, row.customer_id) for row in quoted}
    if quoted:
        ids |= {row[0] for row in tx.all(_HOLDERS, ids=[row.id for row in quoted])}
    if unnamed := [payer for payer in payers if _could_be_anyone(payer)]:
        known = {row.number_key for row in quoted} | {row.legal_number_key for row in quoted}
        ids |= _possible_senders(tx, unnamed, known)
    debts, credits = _gathered(tx.stream(_OPEN_OF, ids=ids))
    open_ids = {id for id, _customer_id in debts}
    for row in quoted:
        if row.id not in open_ids:
            customer_id = merged.get(row.customer_id, row.customer_id)
            debts[row.id, customer_id] = Debt(
                row.id,
                customer_id,
                row.number,
                row.issued_on,
                row.due_on,
                0,
                row.currency,
                row.legal_number,
            )
    return Debts(debts.values(), credits)


def open_debts(tx: Tx, customer_ids: Iterable[int]) -> list[Debt]:
    return list(_gathered(tx.stream(_OPEN_OF, ids=customer_ids))[0].values())


def _gathered(
    rows: Iterable[Row],
) -> tuple[dict[tuple[int, int], Debt], dict[tuple[int, str], int]]:
    """Open items as debts by invoice and customer, and as credit by customer and currency."""
    debts: dict[tuple[int, int], Debt] = {}
    credits: dict[tuple[int, str], int] = defaultdict(int)
    for row in rows:
        if row.role == Role.CREDIT:
            credits[row.customer_id, row.currency] -= row.amount
        elif (debt := debts.get((row.document_id, row.customer_id))) is None:
            debts[row.document_id, row.customer_id] = Debt(*row[:8])
        else:
            _add_instalment(debt, row)
    return debts, credits


def _could_be_anyone(payer: Payer) -> bool:
    return not payer.named and not (payer.line.may_set_aside and kind_of(Clues(payer, [], [])))


def _quotes_in_short(payer: Payer, known_keys: Container[str]) -> bool:
    """Whether it may give a shortened number, which no index of the database can find."""
    whole = [span for span in payer.spans if span.key in known_keys]
    taken = payer.taken | {index for span in whole for index in range(span.start, span.end)}
    mentions = mentions_in(payer.text, taken, (), ())
    return any(mention.cue > Cue.BARE or len(mention.digits) <= 6 for mention in mentions)


def _possible_senders(tx: Tx, unnamed: Sequence[Payer], known_keys: Container[str]) -> set[int]:
    """Those who owe a line's very amount, or an invoice that its shortened number may mean."""
    is_large = tx.scalar(_OPEN_COUNT) > SEARCHED_MAX
    amounts = {payer.line.amount for payer in unnamed}
    rows = tx.all(_OWING_WHOLE if is_large else _OWING, amounts=amounts)
    # A year or a series may have run into the digits, so any ending of them may be the serial.
    serials = {
        int(word[-size:])
        for payer in unnamed
        if _quotes_in_short(payer, known_keys)
        for word in filter(str.isdecimal, payer.text.words)
        for size in range(1, _SERIAL_DIGITS_MAX + 1)
    }
    if serials:
        numbered = [
            (row, parts)
            for row in tx.all(_OPEN_NUMBERS, most=_SAMPLED if is_large else SEARCHED_MAX)
            for number in filter(None, (row.number, row.legal_number))
            if (parts := parts_of(compact(number), number))
        ]
        rows += [row for row, (_series, _year, serial) in numbered if serial in serials]
        if is_large:
            starts = {series + year for _row, (series, year, _serial) in numbered if year}
            keys = [f"{start}{serial:09}" for start in starts for serial in serials]
            rows += tx.all(_OWING_NUMBERED, keys=keys)
    return {row.customer_id for row in rows}


def _add_instalment(debt: Debt, row: Row) -> None:
    if row.due_on < debt.due:
        debt.due, debt.instalment = row.due_on, row.amount
    else:
        debt.instalment = debt.instalment or debt.left
    debt.left += row.amount
