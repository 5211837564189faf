"""Invoices and returns, from lists and from e-Fatura XML."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import bindparam

from tahsil.adjustments import exchange
from tahsil.core.days import format_day
from tahsil.core.errors import Conflict
from tahsil.core.i18n import _
from tahsil.core.money import format_money
from tahsil.db.query import Query
from tahsil.db.transaction import Tx
from tahsil.files.finding import columns_found
from tahsil.files.invoice_list import LAYOUT, read_invoice_list
from tahsil.files.markup import parse_xml
from tahsil.files.reading import Reading
from tahsil.files.records import InvoiceRecord
from tahsil.files.sheets import is_sheet
from tahsil.files.sources import Source
from tahsil.files.ubl_reading import is_ubl, read_ubl
from tahsil.imports import history, listed
from tahsil.imports.documents import STANDING, DocumentImporter
from tahsil.imports.invoice_sorting import Legal, Sorter, Unit
from tahsil.imports.values import Listing
from tahsil.invoices import legal
from tahsil.invoices import service as invoices
from tahsil.invoices.document import Document
from tahsil.invoices.tables import invoices as invoice_table

_ANY_THROUGH = Query(
    STANDING.where(
        invoice_table.c.import_id == bindparam("import_id"),
        invoice_table.c.issued_on <= bindparam("day"),
    ).limit(1)
)


class InvoiceImport(DocumentImporter[Unit]):
    layout = LAYOUT

    def __init__(self, reading: Reading, options: dict[str, str]) -> None:
        super().__init__(reading, options)
        self.records: list[InvoiceRecord] = []

    @classmethod
    def recognise(cls, source: Source, reading: Reading) -> float:
        if source.format == "xml" and not is_sheet(source):
            if is_ubl(source):
                return 1
            parse_xml(source)  # if it is damaged, that is what to say
        found = columns_found(source, LAYOUT, reading)
        if found.keys() & {"net", "vat", "payable", "ettn"}:
            return 0.7
        return 0.6 if found else 0

    @classmethod
    def accepts(cls, source: Source) -> bool:
        """A zip of e-Arşiv invoices holds a web page and a PDF of each as well."""
        return source.format == "xml" or (source.format != "html" and super().accepts(source))

    def read(self, source: Source) -> None:
        is_xml = source.format == "xml" and not is_sheet(source)
        self.records += (read_ubl if is_xml else read_invoice_list)(source, self.reading)

    def contents(self) -> dict[str, Any]:
        return {"invoices": list(map(_as_json, self.records))}

    def listing(self, most: int) -> Listing:
        keys = ("number", "name", "issue_date", "due_date", "vat", "payable")
        rows = [
            [
                record.number,
                str(record.buyer),
                format_day(record.issue_date),
                format_day(record.due_date) if record.due_date else "",
                format_money(record.vat, record.currency),
                format_money(
                    -record.payable if record.is_return else record.payable, record.currency
                ),
            ]
            for record in self.records[:most]
        ]
        return Listing([_(LAYOUT.by_key[key].label) for key in keys], rows, (4, 5))

    def check(self, tx: Tx) -> Sequence[Unit]:
        self.outcome.next_url = "/invoices"
        return Sorter(tx, self).sort(self.records)

    def write(self, tx: Tx, units: Sequence[Unit]) -> None:
        if documents := [unit for unit in units if isinstance(unit, Document)]:
            invoices.issue_many(tx, documents)
        listed.add(tx, [unit for unit in units if isinstance(unit, listed.Listed)])
        for unit in units:
            if isinstance(unit, Legal):
                legal.take(tx, *unit)
            elif isinstance(unit, exchange.Bill):
                exchange.record(tx, unit)

    @classmethod
    def check_undo(cls, tx: Tx, import_id: int) -> None:
        opening_day = history.opening_day(tx)
        if opening_day and tx.first(_ANY_THROUGH, import_id=import_id, day=opening_day):
            message = _(
                "The aging sheet that was imported later builds on these invoices. Undo it first."
            )
            raise Conflict(message)
        _undo_links(tx, import_id)
        super().check_undo(tx, import_id)

    def undo(self, tx: Tx, import_id: int, most: int) -> int:
        undone = listed.forget(tx, import_id, most) or super().undo(tx, import_id, most)
        if not undone:
            _undo_links(tx, import_id)
        return undone


def _undo_links(tx: Tx, import_id: int) -> None:
    legal.undo_import(tx, import_id)
    exchange.undo_import(tx, import_id)


def _as_json(record: InvoiceRecord) -> dict[str, Any]:
    return {
        "number": record.number,
        "issue_date": record.issue_date,
        "due_date": record.due_date,
        "currency": record.currency,
        "customer_name": record.buyer.name,
        "customer_tax_id": record.buyer.tax_id,
        "payable": record.payable,
        "vat": record.vat,
        "withheld": record.withheld,
        "customer_code": record.buyer.code,
        "seller_tax_id": record.seller and record.seller.tax_id,
        "rate": record.rate,
        "ettn": record.ettn or None,
        "is_return": record.is_return,
        "is_cancelled": record.cancelled,
    }
