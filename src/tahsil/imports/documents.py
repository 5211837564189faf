"""What the imports of invoices and of opening balances share: both issue `Document`s."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from decimal import Decimal
from typing import Generic

from sqlalchemy import bindparam, select, union

from tahsil.companies import service as companies
from tahsil.core.days import format_day
from tahsil.core.errors import Conflict, Refusal, Unavailable
from tahsil.core.i18n import _
from tahsil.core.money import LIRA, format_money
from tahsil.core.spelling import parse_currency, parse_decimal
from tahsil.db.functions import among
from tahsil.db.ids import ID_MAX
from tahsil.db.query import Query, Row
from tahsil.db.scope import mine
from tahsil.db.transaction import Tx
from tahsil.files.reading import Place, Reading
from tahsil.imports.importer import Importer, Unit, undo_together
from tahsil.imports.recognition import Known
from tahsil.invoices import service as invoice_service
from tahsil.invoices.document import Document, check
from tahsil.invoices.tables import invoices
from tahsil.ledger.tables import entries
from tahsil.rates import service as rates

_FACTS = (
    *("id", "customer_id", "kind", "status", "origin", "number", "number_key", "ettn"),
    *("legal_number_key", "issued_on", "due_on", "currency", "payable", "import_id"),
)
STANDING = select(*invoices.c[_FACTS]).where(
    mine(invoices), invoices.c.status != invoice_service.UNDONE
)
_ANY = Query(STANDING.limit(1))
_BY_NUMBER = Query(
    union(
        STANDING.where(among(invoices.c.number_key, "of")),
        STANDING.where(among(invoices.c.legal_number_key, "of")),
    )
)
_of_import = select(invoices.c.id, invoices.c.number).where(
    mine(invoices),
    invoices.c.import_id == bindparam("import_id"),
    invoices.c.status == invoice_service.ISSUED,
)
_LATEST = Query(
    _of_import.where(invoices.c.id < bindparam("below"))
    .order_by(invoices.c.id.desc())
    .limit(bindparam("most"))
)
_BUILT_ON = Query(
    _of_import.where(
        select(entries.c.id)
        .where(
            mine(entries),
            entries.c.document_id == invoices.c.id,
            entries.c.id != invoices.c.entry_id,
        )
        .exists()
    ).order_by(invoices.c.id.desc())
)


def by_number(tx: Tx, keys: Iterable[str]) -> dict[str, list[Row]]:
    """The documents that stand under these compact numbers, their own or their legal ones."""
    found: dict[str, list[Row]] = {}
    for row in tx.all(_BY_NUMBER, of=keys):
        for key in {row.number_key, row.legal_number_key}:
            found.setdefault(key, []).append(row)
    return found


def has_any(tx: Tx) -> bool:
    return tx.first(_ANY) is not None


def term_of(tx: Tx, known: Known) -> timedelta:
    """The customer's, else the company's."""
    return timedelta(
        companies.current(tx).term_days if known.term_days is None else known.term_days
    )


def total_text(totals: Counter[str]) -> str:
    return " + ".join(format_money(amount, currency) for currency, amount in sorted(totals.items()))


class DocumentImporter(Importer[Unit], Generic[Unit]):
    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        super().__init__(reading, options)
        self._rates: dict[tuple[str, date], Decimal | None] = {}
        self._undone_down_to = ID_MAX

    def rate(
        self, tx: Tx, place: Place, currency: str, day: date, own: Decimal | None
    ) -> Decimal | None:
        """The row's own, else the one given with the import, else the company's for that day."""
        if own or currency == LIRA:
            return own
        if (currency, day) not in self._rates:
            rate = self._given_rates().get(currency) or rates.rate_on(tx, currency, day)
            self._rates[currency, day] = rate
            if rate is None:
                message = _(
                    "No {currency} rate is known for {day}. Add a rate column, enter it under "
                    "exchange rates, or give one with the import (--rate {currency}=48,50).",
                    currency=currency,
                    day=format_day(day),
                )
                self.reading.error(place, message)
        return self._rates[currency, day]

    def _given_rates(self) -> dict[str, Decimal]:
        pairs = (pair.partition("=") for pair in self.options.get("rate", "").split())
        return {
            parse_currency(code, "rate"): parse_decimal(rate, "rate") for code, _is, rate in pairs
        }

    def is_sound(self, document: Document, place: Place) -> bool:
        """Whether the ledger will take it, found out before anything is written."""
        if document.currency != LIRA and document.rate is None:
            return False
        try:
            check(document)
        except Refusal as refusal:
            self.reading.error(place, refusal.message)
            return False
        return True

    def conflict(self, place: Place, number: str, row: Row) -> None:
        message = _(
            "{number} is already recorded with other details: {name}, {day}, {amount}. "
            "Correct the file, or undo the import that brought it.",
            number=number,
            name=self.customers.get(row.customer_id).name,
            day=format_day(row.issued_on),
            amount=format_money(row.payable, row.currency),
        )
        self.reading.error(place, message)

    @classmethod
    def check_undo(cls, tx: Tx, import_id: int) -> None:
        for row in tx.all(_BUILT_ON, import_id=import_id):
            _undo(tx, row)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        rows = tx.all(_LATEST, import_id=import_id, below=self._undone_down_to, most=most)
        if rows:
            undo_together(tx, rows, lambda: invoice_service.undo(tx, *(r.id for r in rows)), _undo)
            self._undone_down_to = rows[-1].id
        return len(rows)


def _undo(tx: Tx, row: Row) -> None:
    try:
        invoice_service.undo(tx, row.id)
    except Refusal as refusal:
        if isinstance(refusal, Unavailable):
            raise
        raise Conflict(f"{row.number}: {refusal.message}") from refusal
