"""The journal in the layout of Luca's voucher import."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache

from sqlalchemy import BigInteger, and_, bindparam, case, func, or_, select

from tahsil.adjustments.tables import exchange_invoices
from tahsil.cheques import accounts as cheque_accounts
from tahsil.cheques.tables import cheques
from tahsil.core.money import LIRA
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files import table
from tahsil.files.table import Column, Kind, Table
from tahsil.invoices.tables import invoices
from tahsil.ledger.accounts import Role
from tahsil.ledger.posting import REALISED
from tahsil.ledger.tables import entries
from tahsil.reports import handovers, journal
from tahsil.reports.journal_sql import CAUSE, days_of
from tahsil.reports.periods import Period
from tahsil.reports.tables import exported_entries
from tahsil.reports.trial_balance import account_finder
from tahsil.reports.turnover import SALE_KINDS

# Luca's own headings, whatever the user's language.
COLUMNS = [
    Column("Fiş No", Kind.NUMBER),
    *map(Column, ["Fiş Tarihi", "Fiş Açıklama", "Hesap Kodu", "Evrak No", "Evrak Tarihi"]),
    Column("Detay Açıklama"),
    Column("Borç", Kind.MONEY),
    Column("Alacak", Kind.MONEY),
    Column("Miktar", Kind.NUMBER),
    Column("Belge Türü"),
    Column("Para Birimi", Kind.CURRENCY),
    Column("Kur", Kind.NUMBER),
    Column("Döviz Tutar", Kind.AMOUNT),
]
_E_INVOICE_NUMBER = re.compile("[A-Z0-9]{3}20[0-9]{11}")
_NUMBER = bindparam("export", type_=BigInteger)

_is_legal_invoice = select(invoices.c.id).where(
    mine(invoices),
    invoices.c.id == entries.c.document_id,
    or_(invoices.c.origin == "import", invoices.c.legal_number.is_not(None)),
)
_CAUSE_ID = func.coalesce(entries.c.reverses_id, entries.c.id)
_move, _opening = entries.alias("move"), entries.alias("opening")
_places_opening_cheque = select(cheques.c.id).where(
    mine(cheques, _move, _opening),
    cheques.c.id == entries.c.document_id,
    cheques.c.is_opening,
    _opening.c.id == cheques.c.id,
    _move.c.id == _CAUSE_ID,
    _move.c.kind == cheque_accounts.MOVED,
    _move.c.value_on <= _opening.c.value_on,
)
_excess = select(invoices.c.payable).where(
    mine(invoices), invoices.c.id == exchange_invoices.c.excess_id
)
_KUR_FARKI = Query(
    select(
        *exchange_invoices.c["entry_id", "is_gain"],
        exchange_invoices.c.payable
        - func.coalesce(_excess.correlate(exchange_invoices).scalar_subquery(), 0),
    ).where(mine(exchange_invoices))
)
_IS_SALE, _IS_MOVE = CAUSE.in_(SALE_KINDS), CAUSE.in_([cheque_accounts.MOVED])
_LINES = Query(
    journal.select_lines()
    .add_columns(
        case((_IS_SALE, _is_legal_invoice.correlate(entries).exists())).label("is_legal_sale"),
        case((_IS_MOVE, _places_opening_cheque.correlate(entries).exists())).label("is_opening"),
        _CAUSE_ID.label("cause_id"),
    )
    .join(
        exported_entries, and_(mine(exported_entries), exported_entries.c.entry_id == entries.c.id)
    )
    .where(exported_entries.c.export_number.between(bindparam("since"), _NUMBER))
)


def vouchers(tx: Tx, export_id: int) -> Table:
    """The same entries however often it is asked for, and whatever was posted since."""
    return Table("Luca", COLUMNS, _rows(tx, handovers.get(tx, export_id)))


def _for_the_accountant(own: list[Row], kur_farki: Mapping[int, int]) -> list[Row]:
    """Without what the accountant has already: opening balances and the integrator's invoices.

    They book such an invoice wholly against 120, so what Tahsil put elsewhere must still go.
    """
    if own[0].is_opening or any(line.role == Role.OPENING for line in own):
        return []
    if gain := kur_farki.get(own[0].cause_id):
        return _already_realised(own[0], gain if own[0].cause_id == own[0].id else -gain, gain > 0)
    if not own[0].is_legal_sale:
        return own
    rest = [line for line in own if line.role == Role.CREDIT or line.detail == REALISED]
    if lira := sum(line.lira for line in rest):
        against = {"role": Role.RECEIVABLE, "detail": None, "currency": LIRA}
        rest.append(rest[0]._replace(lira=-lira, amount=-lira, **against))
    return rest


def _already_realised(line: Row, lira: int, is_gain: bool) -> list[Row]:
    """A kur farkı invoice, booked like any other, repeats the difference of its payment."""
    result = Role.EXCHANGE_GAIN if is_gain else Role.EXCHANGE_LOSS
    sides = sorted([(lira, result), (-lira, Role.RECEIVABLE)], reverse=True)
    return [line._replace(role=role, detail=None, lira=part, amount=part) for part, role in sides]


def _rows(tx: Tx, export: Row) -> Iterator[table.Row]:
    find, period = account_finder(tx), Period(export.first_day, export.last_day)
    since = export.number if export.only_new else 0
    found = journal.by_entry(
        tx.stream(_LINES, since=since, export=export.number, **days_of(period))
    )
    if not export.has_everything:
        kur_farki = {id: lira if is_gain else -lira for id, is_gain, lira in tx.all(_KUR_FARKI)}
        found = filter(None, (_for_the_accountant(own, kur_farki) for own in found))
    for number, own in enumerate(found, 1):
        first = own[0]
        title = journal.description(first)
        about = number, _spelled(first.booked_on), title
        is_e_invoice = first.is_legal_sale and _E_INVOICE_NUMBER.fullmatch(first.number)
        for line in own:
            code = find(line.role, line.detail)[0]
            if line.role in (Role.RECEIVABLE, Role.REVALUATION):
                code = _customer_account(code, line.customer_code or "")
            yield (
                *(*about, code, first.number, _spelled(first.value_on)),
                *(line.customer_name or title, max(line.lira, 0), max(-line.lira, 0)),
                *(None, "EF" if is_e_invoice else None, *_foreign(line)),
            )


@lru_cache(maxsize=512)
def _spelled(day: date) -> str:
    return f"{day:%d/%m/%Y}"


def _customer_account(account: str, customer_code: str) -> str:
    """A customer's code such as 120.01.007 is their own account under 120."""
    main = account[:3]
    is_own = customer_code.startswith((f"{main}.", f"{main} ", f"{main}-"))
    return customer_code if is_own else account


def _foreign(line: Row) -> table.Row:
    if line.currency == LIRA or not line.amount:
        return None, None, None
    return line.currency, round(Decimal(line.lira) / line.amount, 6), abs(line.amount)
