"""A list of sales invoices, one to a row, typed by hand or exported from an accounting program."""

import re
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from tahsil.core.i18n import N_, _
from tahsil.core.money import LIRA, format_amount, share, split
from tahsil.core.text import compact, fold
from tahsil.files import columns
from tahsil.files.finding import find_tables
from tahsil.files.layouts import Column, Layout
from tahsil.files.reading import Reading
from tahsil.files.records import InvoiceRecord, VatShare
from tahsil.files.rows import Row, Table
from tahsil.files.sources import Source
from tahsil.files.totals import ControlTotals, is_labelled_total

# Today's rates, then those before July 2023.
VAT_RATES = tuple(map(Decimal, (20, 10, 1, 18, 8)))
_BY_PERCENT = [(int(rate), rate) for rate in VAT_RATES]

_VAT_AT = {
    rate: Column(
        f"vat_{rate}",
        label,
        f"kdv {rate},{rate} kdv,kdv tutarı {rate},hesaplanan kdv {rate},vat {rate}",
        "amount",
    )
    for rate, label in zip(
        VAT_RATES,
        (
            *(N_("column|KDV at 20%"), N_("column|KDV at 10%"), N_("column|KDV at 1%")),
            *(N_("column|KDV at 18%"), N_("column|KDV at 8%")),
        ),
        strict=True,
    )
}
_BY_RATE_KEYS = tuple(column.key for column in _VAT_AT.values())

LAYOUT = Layout(
    (
        columns.NUMBER,
        Column("series", N_("column|Series"), "fatura seri,fatura serisi,evrak seri,seri"),
        columns.ISSUE_DATE,
        columns.DUE_DATE,
        *columns.PARTY_COLUMNS,
        Column(
            "net",
            N_("Tax base"),
            "matrah,kdv matrahı,toplam matrah,matrah toplamı,vergiler hariç toplam tutar,"
            "vergiler hariç toplam,vergiler hariç tutar,kdv hariç tutar,kdv hariç toplam,kdv hariç,"
            "kdv siz tutar,net tutar,ara toplam,mal hizmet toplam tutarı,mal hizmet tutarı,"
            "net amount,subtotal,tax base,taxable amount,untaxed amount",
            "amount",
        ),
        Column(
            "vat",
            N_("column|KDV"),
            "kdv,kdv tutarı,toplam kdv,kdv toplamı,hesaplanan kdv,vat,vat amount,total vat,tax,"
            "tax amount",
            "amount",
        ),
        Column("vat_rate", N_("KDV rate"), "kdv oranı,kdv yüzde,vat rate,tax rate", "number"),
        Column(
            "withheld",
            N_("column|KDV withheld"),
            "tevkifat tutarı,kdv tevkifatı,tevkifat,toplam tevkifat,tevkif edilen kdv,withholding",
            "amount",
        ),
        Column(
            "total",
            N_("column|Invoice total"),
            "genel toplam,vergiler dahil toplam tutar,vergiler dahil toplam,vergiler dahil tutar,"
            "kdv dahil tutar,kdv dahil toplam,kdv dahil,kdv li tutar,fatura toplamı,"
            "kdv dahil fiyat,kdv dahil bedel,fatura bedeli,"
            "fiş net toplamı,fatura tutarı,toplam tutar,net toplam,yekün,grand total,invoice total,"
            "total amount,gross amount,invoice amount,toplam,total,gross,tutar,meblağ,amount",
            "amount",
        ),
        Column(
            "payable",
            N_("Payable amount"),
            "ödenecek tutar,ödenecek,ödenecek toplam,payable amount,amount payable",
            "amount",
        ),
        columns.CURRENCY,
        columns.RATE,
        Column(
            "foreign",
            N_("column|Total in currency"),
            "döviz tutarı,döviz tutar,dövizli tutar,döviz toplamı,dövizli toplam,foreign amount",
            "amount",
        ),
        columns.TYPE,
        columns.STATUS,
        columns.CANCELLED,
        Column("ettn", N_("column|ETTN"), "uuid,ettn no,fatura ettn,guid"),
        Column(
            "original",
            N_("column|Returned invoice"),
            "iade edilen fatura,iade edilen fatura no,ilgili fatura,ilgili fatura no,"
            "asıl fatura no,original invoice",
        ),
        Column(
            "note",
            N_("Description"),
            "açıklama,fatura açıklaması,fatura ismi,ürün/hizmet,description,memo",
        ),
        columns.TERM,
        columns.PAID,
        *_VAT_AT.values(),
    ),
    required=(("number",), ("issue_date",), columns.PARTY_KEYS, ("total", "payable", "net")),
)
_PURCHASE = re.compile(r"\b(?:alis|alim|satin ?alma|alinan|gider|purchase)\b")
_CANCELLED_NAMES = ("İPTAL", "IPTAL", "İptal", "iptal", "İPTAL EDİLDİ", "İptal edildi")
_OF_LINES = r"\b(?:miktar|adet|birim fiyat|stok|urun|malzeme|quantity|qty|unit price)"
_NOT_YET = re.compile(r"\b(?:taslak|proforma|draft)\b")
# Each line's tax is rounded, so a long invoice's may be a few kuruş off its rate.
_ROUNDING = 5


class _Type(NamedTuple):
    is_draft: bool
    is_return: bool
    is_purchase: bool
    is_export: bool


class _Amounts(NamedTuple):
    payable: int
    base: int
    vat: int
    withheld: int


def read_invoice_list(source: Source, reading: Reading) -> list[InvoiceRecord]:
    return [record for table in find_tables(source, LAYOUT, reading) for record in _read(table)]


def _read(table: Table) -> list[InvoiceRecord]:
    records, totals, paid = [], ControlTotals(), 0
    key = next(key for key in ("payable", "total", "net") if key in table.columns)
    # Under such a heading an amount may be a line's, so two equal rows may be no repeat.
    seen: set[str] | None = set() if _is_bare(table) and table.unread(_OF_LINES) else None
    for row in table:
        if _is_aside(row, key, totals):
            continue
        if record := _invoice(row, key, totals):
            records.append(record)
            if seen is not None:
                if record.number in seen:
                    message = _(
                        "{number} is on several rows. This looks like a list of invoice lines; "
                        "import a list with one row for each invoice.",
                        number=record.number,
                    )
                    row.error("number", message)
                seen.add(record.number)
            paid += row.text("paid") not in ("", "0", "0,00", "0.00")
    totals.check()
    if paid:
        message = _(
            "{count} rows show money collected, which an invoice list does not bring in. "
            "Import the payments too, or import this file as an aging sheet.",
            count=paid,
        )
        table.reading.warn(table.place._replace(column=table.heading("paid")), message)
    return records


def _is_bare(table: Table) -> bool:
    """Its total's heading does not say what the amount includes."""
    heading = compact(table.heading("total")).removesuffix("tl")
    return heading in ("tutar", "toplam", "amount", "meblag") and "total" in table.columns


def _is_aside(row: Row, key: str, totals: ControlTotals) -> bool:
    """A total, a note, or a further line of the invoice above, as Paraşüt writes them."""
    is_dated = isinstance(row.cell("issue_date"), date) or row.text("issue_date")[:1].isdigit()
    if is_dated and not (row.cell(key) == "" and row.is_note):
        return False
    if is_labelled_total(row):
        totals.state(row, key)
        return True
    if not row.text(key):
        return row.is_note or not (row.text("number") or any(columns.party_of(row)))
    if row.text("number") or not totals.adds_up_to(row.amount(key) or 0):
        return row.failed
    totals.state(row, key)
    return True


def _invoice(row: Row, key: str, totals: ControlTotals) -> InvoiceRecord | None:
    number = _number(row)
    kind, party = _type_of(row.text("type"), row.text("status")), columns.party_of(row)
    # A hand-kept list writes it in place of the customer.
    cancelled = columns.is_cancelled(row, "type") or party.name in _CANCELLED_NAMES
    if kind.is_draft:
        row.warn(None, _("A draft or proforma is no debt and was left out."))
        return None
    if not number:
        row.text("number", required=True)
    if not any(party) and not cancelled:
        columns.report_no_customer(row)
    issue_date = row.day("issue_date", required=True)
    due_date = columns.due_date_of(row, issue_date)
    currency = row.currency("currency", key) or LIRA
    rate = None if currency == LIRA else columns.rate_of(row)
    stated = row.amount(key, required=not cancelled and not row.text("total")) or 0
    amounts = None if row.failed else _amounts(row)
    if amounts and currency != LIRA:
        amounts, rate = _in_currency(row, key, amounts, currency, rate)
    if row.failed or amounts is None or issue_date is None:
        return None
    is_return = amounts.payable < 0 or kind.is_return
    signed = -abs(stated) if is_return else stated
    totals.add(
        row, key, currency, 0 if cancelled else signed, signed, stated, stated * (not cancelled)
    )
    return InvoiceRecord(
        place=row.place(),
        number=number,
        buyer=party,
        issue_date=issue_date,
        due_date=due_date,
        currency=currency,
        rate=rate,
        payable=abs(amounts.payable),
        shares=_shares(row, amounts),
        withheld=amounts.withheld,
        is_return=is_return,
        is_export=kind.is_export,
        is_purchase=kind.is_purchase,
        cancelled=cancelled,
        ettn=row.text("ettn").lower(),
        original_number=row.text("original"),
        note=row.text("note")[: columns.WORDING_LENGTH_MAX],
    )


@lru_cache(maxsize=256)
def _type_of(type: str, status: str) -> _Type:
    words = fold(type)
    return _Type(
        is_draft=bool(_NOT_YET.search(f"{words} {fold(status)}")),
        is_return=bool(columns.RETURN.search(words)),
        is_purchase=bool(_PURCHASE.search(words)),
        is_export="ihracat" in words or "export" in words,
    )


def _number(row: Row) -> str:
    number, series = row.text("number"), row.text("series")
    if number and series and not compact(number).startswith(compact(series)):
        number = series + number
    columns.require_short(row, "number", number, columns.CODE_LENGTH_MAX)
    if number and not (number.isalnum() or compact(number)):
        row.error("number", _("“{text}” is not an invoice number.", text=number))
    return number


def _amounts(row: Row) -> _Amounts | None:
    """Fill in what the row leaves out. Only `payable` keeps its sign."""
    net, vat = row.amount("net"), row.amount("vat")
    total, payable = row.amount("total"), row.amount("payable")
    if vat is None and (by_rate := _vat_by_rate(row)):
        vat = sum(by_rate.values())
    withheld, vat_rate = abs(row.amount("withheld") or 0), row.decimal("vat_rate")
    if row.failed:
        return None
    sign = -1 if (payable or total or net or 0) < 0 else 1
    net, vat = net and abs(net), vat and abs(vat)
    total, payable = total and abs(total), payable and abs(payable)
    if vat is not None and "vat" in row.table.columns and _heads_rates(row.table.heading("vat")):
        vat_rate, vat = Decimal(vat) / 100, None
    if vat is None:
        vat = _vat_from(row, net, total or payable, vat_rate)
    if payable is None and total is None:
        payable = (net or 0) + vat - withheld
    elif payable is None:
        payable = _payable(row, total or 0, net, vat, withheld)
    if withheld > vat or vat - withheld > payable > 0:
        row.error("vat", _("The KDV does not fit the invoice's total or the amount withheld."))
    base = payable + withheld - vat if net is None else net
    if abs(base + vat - withheld - payable) > _ROUNDING:
        message = _(
            "Tax base and KDV come to {summed}, not {payable}. The invoice's total is owed.",
            summed=format_amount(base + vat - withheld),
            payable=format_amount(payable),
        )
        row.warn(None, message)
    return _Amounts(sign * payable, base, vat, withheld)


def _heads_rates(heading: str) -> bool:
    """“KDV %” heads rates, and “KDV %20” amounts."""
    return "%" in heading and not any(map(str.isdigit, heading))


def _vat_by_rate(row: Row) -> dict[Decimal, int]:
    if row.table.columns.keys().isdisjoint(_BY_RATE_KEYS):
        return {}
    return {rate: abs(vat) for rate, column in _VAT_AT.items() if (vat := row.amount(column.key))}


def _shares(row: Row, amounts: _Amounts) -> tuple[VatShare, ...]:
    by_rate = _vat_by_rate(row)
    if len(by_rate) < 2 or sum(by_rate.values()) != amounts.vat:
        return (VatShare(_vat_rate(amounts.base, amounts.vat), amounts.base, amounts.vat),)
    bases = split(amounts.base, [share(vat, 100, int(rate)) for rate, vat in by_rate.items()])
    return tuple(map(VatShare, by_rate, bases, by_rate.values()))


def _vat_from(row: Row, net: int | None, total: int | None, rate: Decimal | None) -> int:
    if rate is not None and not 0 <= rate <= 100:
        row.error("vat_rate", _("“{text}” is not a KDV rate.", text=rate))
        return 0
    if rate is not None:
        # A cell formatted as a percentage holds 0.2.
        hundredths = int(rate * (10_000 if rate < 1 else 100))
        if net is None:
            return share(total or 0, hundredths, 10_000 + hundredths)
        return share(net, hundredths, 10_000)
    if net is not None and total is None:
        row.error("net", _("The row has a tax base, but neither its KDV nor its total."))
    return max(total - net, 0) if net is not None and total is not None else 0


def _payable(row: Row, total: int, net: int | None, vat: int, withheld: int) -> int:
    """Lists differ on whether their total is before or after withholding, and a few on VAT."""
    is_base = net is None and vat and _vat_rate(total, vat)
    if is_base and not _vat_rate(total - vat + withheld, vat) and _is_bare(row.table):
        message = _("This amount seems to exclude KDV. If so, map it as the tax base (--map net=).")
        row.error("total", message)
    if not withheld:
        return total
    if net is not None:
        return (
            total - withheld
            if abs(net + vat - total) < abs(net + vat - withheld - total)
            else total
        )
    if _vat_rate(total - vat, vat):
        return total - withheld
    if not _vat_rate(total - vat + withheld, vat):
        message = _(
            "It is unclear whether the total is before or after the KDV withheld. Add the tax base."
        )
        row.error("total", message)
    return total


def _in_currency(
    row: Row, key: str, amounts: _Amounts, currency: str, rate: Decimal | None
) -> tuple[_Amounts, Decimal | None]:
    """Logo and Mikro list every amount in lira, with only the total in currency beside them."""
    foreign, lira = abs(row.amount("foreign") or 0), abs(amounts.payable)
    if foreign and lira and foreign != lira:
        converted = _Amounts(*(share(amount, foreign, lira) for amount in amounts))
        return converted, rate or (Decimal(lira) / foreign).quantize(Decimal("1e-8"))
    if row.table.currency_of(key) == LIRA:
        message = _("The invoice is in {currency}, but its amount is in lira.", currency=currency)
        row.error(key, message)
    return amounts, rate


def _vat_rate(base: int, vat: int) -> Decimal | None:
    """The one rate that explains this tax, if there is one."""
    if not vat:
        return Decimal(0)
    slack = min(_ROUNDING * 100, vat * 5)
    for percent, rate in _BY_PERCENT:
        if -slack <= base * percent - vat * 100 <= slack:
            return rate
    return None
