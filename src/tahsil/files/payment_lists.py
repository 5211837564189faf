"""An accounting program's list of collections."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA
from tahsil.core.text import fold
from tahsil.files import columns
from tahsil.files.finding import columns_found, find_tables
from tahsil.files.layouts import Column, Layout
from tahsil.files.reading import Place, Reading
from tahsil.files.records import Party
from tahsil.files.rows import Row
from tahsil.files.sources import Source
from tahsil.files.totals import ControlTotals, is_labelled_total

LAYOUT = Layout(
    (
        Column(
            "date",
            N_("Date"),
            "tahsilat tarihi,ödeme tarihi,makbuz tarihi,işlem tarihi,fiş tarihi,evrak tarihi,tarih,"
            "payment date,receipt date,paid on,date",
            "day",
        ),
        *columns.PARTY_COLUMNS,
        Column(
            "amount",
            N_("Amount"),
            "tahsilat tutarı,tahsil edilen,tahsilat,ödeme tutarı,ödenen,tutar,alacak,alacak tutarı,"
            "işlem tutarı,meblağ,amount paid,payment amount,amount,paid,credit",
            "amount",
        ),
        Column(
            "method",
            N_("Payment method"),
            "ödeme şekli,ödeme türü,ödeme tipi,ödeme yöntemi,ödeme aracı,tahsilat şekli,"
            "tahsilat türü,tahsilat tipi,tahsilat yöntemi,fiş türü,evrak tipi,işlem türü,tür,tip,"
            "payment method,payment type,method,type",
        ),
        Column(
            "receipt",
            N_("Receipt number"),
            "makbuz no,makbuz numarası,tahsilat no,dekont no,fiş no,evrak no,belge no,referans,"
            "receipt no,receipt number,reference",
        ),
        Column(
            "invoices",
            N_("Invoice number"),
            "fatura no,fatura numarası,ilgili fatura,kapatılan fatura,faturalar,fatura,invoice no,"
            "invoice number,invoice",
        ),
        Column("note", N_("Description"), "açıklama,not,description,note,memo"),
        columns.CURRENCY,
        columns.RATE,
        columns.STATUS,
        columns.CANCELLED,
    ),
    required=(("date",), ("amount",), columns.PARTY_KEYS),
)

PAPER = "paper"
_METHODS = {
    PAPER: re.compile(r"\b(?:cek|ceki|senet|senedi|cheque|check|note)\b"),
    "pos": re.compile(r"\b(?:pos|kart\w*|kk|card)\b"),
    "transfer": re.compile(r"\b(?:havale\w*|eft|fast|banka\w*|swift|transfer\w*|bank|wire)\b"),
    "cash": re.compile(r"\b(?:nakit|kasa|elden|pesin|cash|tahsilat makbuzu)\b"),
}
_ONLY_OF_PAYMENTS = re.compile("tahsilat|makbuz|odeme tarihi|payment|receipt")
_LIST_SEPARATOR = re.compile(r"\s*[,;+]\s*|\s+ve\s+|(?<=\d{9})\s+")


@dataclass(frozen=True, slots=True)
class ListedPayment:
    """`method` is None where the list does not say."""

    place: Place
    party: Party
    day: date
    amount: int
    currency: str
    rate: Decimal | None
    method: str | None
    receipt: str
    invoices: tuple[str, ...]
    note: str
    is_cancelled: bool


def likelihood(source: Source, reading: Reading) -> float:
    """From 0 to 1, how sure it is that the file lists collections."""
    found = columns_found(source, LAYOUT, reading)
    if not found:
        return 0
    tables = find_tables(source, LAYOUT, Reading(reading.hints))
    telling = (fold(t.heading(key)) for t in tables for key in ("date", "receipt") if key in found)
    if any(_ONLY_OF_PAYMENTS.match(heading) for heading in telling):
        return 0.85
    return 0.65 if "method" in found and "invoices" not in found else 0.25


def read_payments(source: Source, reading: Reading) -> list[ListedPayment]:
    listed = []
    for table in find_tables(source, LAYOUT, reading):
        totals = ControlTotals()
        for row in table:
            if is_labelled_total(row):
                totals.state(row, "amount")
            elif not row.is_note and (payment := _payment(row)):
                standing = 0 if payment.is_cancelled else payment.amount
                totals.add(row, "amount", payment.currency, payment.amount, standing)
                listed.append(payment)
        totals.check()
    return listed


def _payment(row: Row) -> ListedPayment | None:
    party = columns.party_of(row)
    if not any(party):
        columns.report_no_customer(row)
    day, amount = row.day("date", required=True), row.amount("amount", required=True)
    if amount is not None and amount <= 0:
        row.error("amount", _("The amount must be more than zero."))
    currency, rate, method = row.currency("currency", "amount"), columns.rate_of(row), _method(row)
    columns.require_short(row, "receipt", row.text("receipt"), 64)
    if row.failed or day is None or amount is None:
        return None
    return ListedPayment(
        row.place(),
        party,
        day,
        amount,
        currency or LIRA,
        rate,
        method,
        row.text("receipt"),
        tuple(filter(None, _LIST_SEPARATOR.split(row.text("invoices")))),
        row.text("note")[:300],
        columns.is_cancelled(row),
    )


def _method(row: Row) -> str | None:
    words = fold(row.text("method"))
    method = next((name for name, pattern in _METHODS.items() if pattern.search(words)), None)
    if method is None and words not in ("", "tahsilat", "odeme", "payment", "receipt"):
        message = _("“{text}” is none of cash, transfer, POS or cheque.", text=row.text("method"))
        row.error("method", message)
    return method
