"""UBL-TR e-Fatura and e-Arşiv invoices, alone or in an envelope."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal

from tahsil.core import spelling
from tahsil.core.errors import Refusal
from tahsil.core.i18n import _
from tahsil.core.money import LIRA
from tahsil.core.tax_ids import clean_tax_id
from tahsil.core.text import compact
from tahsil.files.columns import CODE_LENGTH_MAX, NAME_LENGTH_MAX, WORDING_LENGTH_MAX
from tahsil.files.markup import Element, parse_xml
from tahsil.files.reading import Place, Reading
from tahsil.files.records import InvoiceRecord, LineRecord, Party, VatShare
from tahsil.files.sheets import cell_text
from tahsil.files.sources import Source

_UBL = "urn:oasis:names:specification:ubl:schema:xsd:"
_INVOICE = f"{{{_UBL}Invoice-2}}Invoice"
_PREFIXES = {"a": f"{_UBL}CommonAggregateComponents-2", "b": f"{_UBL}CommonBasicComponents-2"}
_TAX_CODE = "a:TaxCategory/a:TaxScheme/b:TaxTypeCode"
_VAT_CODE = "0015"
# Income and corporation tax withheld (stopaj) are listed as taxes, but lower the payable amount.
_DEDUCTED_CODES = ("0003", "0011")
_ROUNDING = 2
# Under these profiles the accounting customer is the customs ministry.
_EXPORT_PROFILES = ("IHRACAT", "YOLCUBERABERFATURA")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]{1,15}(?:\.[0-9]{0,20})?|\.[0-9]{1,20})")
_DUE_IN_NOTE = re.compile(
    r"(?:vade(?: tar[iİı]h[iİı])?|son ödeme tar[iİı]h[iİı])\W{0,5}"
    r"([0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{4}|[0-9]{4}-[0-9]{2}-[0-9]{2})",
    re.IGNORECASE,
)


def is_ubl(source: Source) -> bool:
    return source.format == "xml" and source.mentions(_UBL)


def read_ubl(source: Source, reading: Reading) -> list[InvoiceRecord]:
    invoices = list(parse_xml(source).iter(_INVOICE))
    if not invoices:
        report = reading.warn if source.packed else reading.error
        report(Place(source.name), _("The file holds no invoice and was left out."))
    records = (_Invoice(element, source.name, reading).record() for element in invoices)
    return [record for record in records if record]


def _text(element: Element | None, path: str) -> str:
    return "" if element is None else cell_text(element.findtext(path, "", _PREFIXES) or "")


def _party(party: Element | None) -> Party:
    if party is None:
        return Party()
    ids = party.iterfind("a:PartyIdentification/b:ID", _PREFIXES)
    tax_ids = (i.text or "" for i in ids if i.get("schemeID", "").upper() in ("VKN", "TCKN"))
    tax_id = next(tax_ids, "") or _text(party, "a:PartyLegalEntity/b:CompanyID")
    person = (_text(party, f"a:Person/b:{part}Name") for part in ("First", "Middle", "Family"))
    name = (
        _text(party, "a:PartyName/b:Name")
        or _text(party, "a:PartyLegalEntity/b:RegistrationName")
        or " ".join(filter(None, person))
    )
    return Party("", name[:NAME_LENGTH_MAX], clean_tax_id(tax_id))


def _details(party: Element | None) -> dict[str, str]:
    postal = None if party is None else party.find("a:PostalAddress", _PREFIXES)
    written = {} if postal is None else {e.tag: cell_text(e.text or "") for e in postal}

    def part(name: str) -> str:
        text = written.get(f"{{{_PREFIXES['b']}}}{name}", "")
        # Programs fill a required element with a dash or a dot.
        return text if text.strip("-. ") else ""

    door = "/".join(filter(None, (part("BuildingNumber"), part("Room"))))
    street = part("District"), part("StreetName"), part("BuildingName"), door and f"No: {door}"
    details = {
        "address": " ".join(filter(None, street)),
        "district": part("CitySubdivisionName"),
        "city": part("CityName"),
        "tax_office": _text(party, "a:PartyTaxScheme/a:TaxScheme/b:Name"),
    }
    return {name: text[:WORDING_LENGTH_MAX] for name, text in details.items() if text}


class _Invoice:
    def __init__(self, root: Element, file: str, reading: Reading) -> None:
        self.root, self.file, self.reading = root, file, reading

    def record(self) -> InvoiceRecord | None:
        root, errors_before = self.root, self.reading.error_count
        number = _text(root, "b:ID")
        if not compact(number) or len(number) > CODE_LENGTH_MAX:
            self._error(root, "b:ID", _("“{text}” is not an invoice number.", text=number[:60]))
        is_export = _text(root, "b:ProfileID") in _EXPORT_PROFILES
        is_return = "IADE" in _text(root, "b:InvoiceTypeCode")
        selling = root.find("a:AccountingSupplierParty/a:Party", _PREFIXES)
        buying = root.find("a:BuyerCustomerParty/a:Party", _PREFIXES) if is_export else None
        if not any(buyer := _party(buying)):
            buying = root.find("a:AccountingCustomerParty/a:Party", _PREFIXES)
            buyer = _party(buying)
        if not any(buyer):
            self._error(root, "a:AccountingCustomerParty", _("The invoice lacks this element."))
        issue_date, currency = self._day("b:IssueDate", required=True), self._currency()
        rate = self._decimal(root, "a:PricingExchangeRate/b:CalculationRate")
        payable = self._amount(root, "a:LegalMonetaryTotal/b:PayableAmount", required=True)
        if payable < 0:
            self._error(root, "b:PayableAmount", _("The amount cannot be negative."))
        record = InvoiceRecord(
            place=Place(self.file),
            number=number,
            buyer=buyer,
            seller=_party(selling),
            customer_details=_details(selling if is_return else buying),
            issue_date=issue_date or date.min,
            due_date=self._due_date(),
            currency=currency,
            rate=rate if currency != LIRA and rate > 0 and rate != 1 else None,
            payable=payable,
            shares=self._shares(),
            withheld=self._withheld(),
            is_return=is_return,
            is_export=is_export,
            ettn=_text(root, "b:UUID").lower(),
            original_number=_text(root, "a:BillingReference/a:InvoiceDocumentReference/b:ID"),
            lines=tuple(map(self._line, root.iterfind("a:InvoiceLine", _PREFIXES))),
        )
        self._explain_payable(record)
        return record if self.reading.error_count == errors_before else None

    def _explain_payable(self, record: InvoiceRecord) -> None:
        """Find what besides sales and VAT makes up the payable amount. Any rest counts as sales."""
        net = self._amount(self.root, "a:LegalMonetaryTotal/b:TaxExclusiveAmount")
        vat = record.vat - record.withheld
        rest = record.payable - net - vat
        others = sum(
            self._amount(subtotal, "b:TaxAmount") * (-1 if code in _DEDUCTED_CODES else 1)
            for subtotal in self.root.iterfind("a:TaxTotal/a:TaxSubtotal", _PREFIXES)
            if (code := _text(subtotal, _TAX_CODE)) != _VAT_CODE
        )
        if abs(rest - others) <= _ROUNDING:
            record.other_taxes = others
        elif vat > 0 and (abs(rest + vat) <= _ROUNDING or vat > record.payable):
            record.uncollected_vat = vat

    def _currency(self) -> str:
        try:
            return spelling.parse_currency(_text(self.root, "b:DocumentCurrencyCode"))
        except Refusal as refusal:
            self._error(self.root, "b:DocumentCurrencyCode", refusal.message)
            return LIRA

    def _due_date(self) -> date | None:
        paths = ("a:PaymentMeans/b:PaymentDueDate", "a:PaymentTerms/b:PaymentDueDate", "b:DueDate")
        for path in paths:
            # Some programs fill in year 1 where there is no due date.
            if not _text(self.root, path).startswith(("0001", "1900")) and (day := self._day(path)):
                return day
        for note in self.root.iterfind(".//b:Note", _PREFIXES):
            if written := _DUE_IN_NOTE.search(note.text or ""):
                with suppress(Refusal):
                    return spelling.read_day(written[1], day_first=True)
        return None

    def _shares(self) -> tuple[VatShare, ...]:
        """`TaxTotal/TaxAmount` may hold other taxes or be net of withholding; these never do."""
        return tuple(
            VatShare(
                self._decimal(subtotal, "b:Percent") if _text(subtotal, "b:Percent") else None,
                self._amount(subtotal, "b:TaxableAmount"),
                self._amount(subtotal, "b:TaxAmount"),
            )
            for subtotal in self.root.iterfind("a:TaxTotal/a:TaxSubtotal", _PREFIXES)
            if _text(subtotal, _TAX_CODE) == _VAT_CODE
        )

    def _withheld(self) -> int:
        totals = self.root.iterfind("a:WithholdingTaxTotal", _PREFIXES)
        return sum(abs(self._amount(total, "b:TaxAmount")) for total in totals)

    def _line(self, line: Element) -> LineRecord:
        quantity = line.find("b:InvoicedQuantity", _PREFIXES)
        taxes = line.iterfind("a:TaxTotal/a:TaxSubtotal", _PREFIXES)
        vat = next((tax for tax in taxes if _text(tax, _TAX_CODE) == _VAT_CODE), None)
        return LineRecord(
            description=_text(line, "a:Item/b:Name")[:WORDING_LENGTH_MAX],
            net=self._amount(line, "b:LineExtensionAmount"),
            quantity=self._decimal(line, "b:InvoicedQuantity"),
            unit="" if quantity is None else quantity.get("unitCode", "")[:CODE_LENGTH_MAX],
            unit_price=self._decimal(line, "a:Price/b:PriceAmount"),
            vat_rate=Decimal(0) if vat is None else self._decimal(vat, "b:Percent"),
        )

    def _day(self, path: str, *, required: bool = False) -> date | None:
        text = self._value(self.root, path, required)
        try:
            # An XML date may carry a time zone.
            return spelling.read_day(text[:10], day_first=None) if text else None
        except Refusal as refusal:
            self._error(self.root, path, refusal.message)
            return None

    def _amount(self, parent: Element, path: str, *, required: bool = False) -> int:
        try:
            return spelling.checked_minor(self._decimal(parent, path, required=required))
        except Refusal as refusal:
            self._error(parent, path, refusal.message)
            return 0

    def _decimal(self, parent: Element, path: str, *, required: bool = False) -> Decimal:
        text = self._value(parent, path, required)
        if _DECIMAL.fullmatch(text):
            return Decimal(text)
        if text:
            self._error(parent, path, _("“{text}” is not a number.", text=text[:60]))
        return Decimal(0)

    def _value(self, parent: Element, path: str, required: bool) -> str:
        text = _text(parent, path)
        if required and not text:
            self._error(parent, path, _("The invoice lacks this element."))
        return text

    def _error(self, parent: Element, path: str, message: str) -> None:
        found = parent.find(path, _PREFIXES)
        line: int | None = (parent if found is None else found).sourceline  # type: ignore[assignment]
        name = re.sub(r"\b[ab]:", "", path)
        self.reading.error(Place(self.file, row=line), f"{name}: {message}")
